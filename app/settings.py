"""The operator's settings, read from SITGRAPH_* environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, IPvAnyNetwork, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from sitgraph.app.limits import Limits
from sitgraph_core.config import ModelSettings


class Settings(BaseSettings, ModelSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="SITGRAPH_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Path.home() / ".sitgraph"
    admin_token: SecretStr | None = None
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    lease_seconds: float = Field(default=15, ge=2)
    threads: int | None = Field(default=None, ge=1)
    shard_size: int = Field(default=256, ge=1, le=5000)
    inline_upload_bytes: int = Field(default=32 * 2**20, ge=0)
    kept_rounds: int = Field(default=10, ge=1, le=10_000)
    webhook_networks: Annotated[list[IPvAnyNetwork], NoDecode] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("database_url")
    @classmethod
    def _is_supported_database(cls, url: str | None) -> str | None:
        if url and not url.startswith("sqlite:///"):
            _check_url(url, "postgresql", "postgresql+psycopg", "postgres")
        elif url and make_url(url).database in ("", ":memory:"):
            raise ValueError("SQLite needs a file: use sqlite:///PATH")
        return url

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, url: str | None) -> str | None:
        if url:
            _check_url(url, "redis", "rediss")
        return url

    @field_validator("webhook_networks", mode="before")
    @classmethod
    def _split(cls, networks: Any) -> Any:
        return networks.replace(",", " ").split() if isinstance(networks, str) else networks


def _check_url(url: str, *schemes: str) -> None:
    """No message repeats any part of it, which may be a password."""
    try:
        parsed = make_url(url)
        host = (parsed.host or "").lower()
        is_sound = parsed.drivername in schemes and "@" not in host
        # Redis's client ends a password at `/`, `?` or `#`, and would then quote it as a port.
        is_sound &= "redis" not in schemes or urlsplit(url).hostname == host
    except ArgumentError, ValueError:
        is_sound = False
    if not is_sound:
        raise ValueError(
            f"must be like {schemes[0]}://USER:PASSWORD@HOST:PORT/DATABASE, with any special "
            "character of the password percent-encoded"
        )
