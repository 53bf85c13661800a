"""The link that `sitgraph serve` prints, which a browser can trade for an admin's token once."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import ip_address

from sqlalchemy.orm import Session

from sitgraph.app.auth import service
from sitgraph.app.auth.schemas import TokenCreated
from sitgraph.app.changes import service as changes
from sitgraph.app.errors import Unauthorized
from sitgraph.app.tables import Role, Token, now

_LIFETIME = timedelta(days=1)
_REMEDY = (
    "Sign in with a token: the server's own is SITGRAPH_ADMIN_TOKEN, or in the file admin-token in "
    "its home folder."
)


class SignInLink:
    def __init__(self) -> None:
        self._code, self._good_until = secrets.token_urlsafe(24), now() + _LIFETIME
        self._lock = threading.Lock()

    def at(self, host: str, port: int) -> str | None:
        """None if the server does not listen on loopback."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        if not ip_address(host).is_loopback:
            return None
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/#/sign-in?code={self._code}"

    @contextmanager
    def spending(self, code: str, *, is_local: bool) -> Iterator[None]:
        """Output is often collected and read by many, so the link is of no use from afar."""
        if not is_local:
            raise Unauthorized(f"The link works only on the server's own machine. {_REMEDY}")
        with self._lock:
            if now() >= self._good_until or not secrets.compare_digest(
                code.encode(), self._code.encode()
            ):
                raise Unauthorized(
                    f"The link has been used or has expired. A restart prints another. {_REMEDY}"
                )
            yield
            self._good_until = now()


def admit(session: Session) -> TokenCreated:
    token = Token(name=service.ADMIN.name, role=Role.ADMIN, expires_at=now() + _LIFETIME)
    created = service.issue(session, token)
    changes.record(session, "sign_in", created)
    return created
