"""The operator's settings, read from SITGRAPH_* environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sitgraph_core.config import ModelSettings


class Settings(BaseSettings, ModelSettings):
    model_config = SettingsConfigDict(
        env_prefix="SITGRAPH_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Path.home() / ".sitgraph"
    admin_token: SecretStr | None = None
    database_url: str | None = None
    broker_url: str | None = None
    max_body_bytes: int = Field(default=256 * 2**20, gt=0)
    lease_seconds: float = Field(default=15, ge=2)

    @field_validator("database_url")
    @classmethod
    def _is_sqlite_file(cls, url: str | None) -> str | None:
        if url and (not url.startswith("sqlite:///") or url.endswith(":memory:")):
            raise ValueError("only an SQLite file is supported: use sqlite:///PATH")
        return url

    @field_validator("broker_url")
    @classmethod
    def _has_no_broker(cls, url: str | None) -> None:
        if url:
            raise ValueError("only the embedded worker is supported: unset this")
