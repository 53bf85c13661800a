"""The admin token, which is the server's own and lives outside the database."""

import secrets
import tempfile
from pathlib import Path

from filelock import FileLock

from sitgraph.app.settings import Settings


def token_path(settings: Settings) -> Path:
    return settings.home / "admin-token"


def admin_token(settings: Settings) -> str:
    """The operator's token, or else the one in the home folder, which is made at first start."""
    if settings.admin_token:
        return settings.admin_token.get_secret_value()
    path = token_path(settings)
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.read_text().strip():
            # A temporary file has mode 0600 from the start, and the rename is atomic.
            with tempfile.NamedTemporaryFile("w", dir=settings.home, delete=False) as file:
                file.write(secrets.token_urlsafe(32) + "\n")
            Path(file.name).replace(path)
        return path.read_text().strip()
