"""From a request's Authorization header to its caller."""

import secrets
import time

from anyio.to_thread import run_sync

from sitgraph.app.auth import service
from sitgraph.app.auth.schemas import Caller
from sitgraph.app.errors import Unauthorized
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import now

# Looking a token up costs as much as reading a prediction. A revocation waits this long before it
# replies, so by then no process remembers the token.
REMEMBERED_SECONDS = 0.5


class Callers:
    def __init__(self, database: Database, admin_token: str) -> None:
        self._database, self._admin_token = database, admin_token.encode()
        self._remembered: dict[bytes, tuple[Caller, float]] = {}

    async def identify(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if secret and secrets.compare_digest(secret.encode("latin-1"), self._admin_token):
            return service.ADMIN
        if not secret.startswith(service.PREFIX):
            raise Unauthorized(service.UNKNOWN)
        secret_hash, asked_at = service.hashed(secret), time.monotonic()
        caller, until = self._remembered.get(secret_hash, (None, 0))
        if caller is None or asked_at >= until:
            caller = await run_sync(self._look_up, secret_hash)
            self._remembered[secret_hash] = caller, asked_at + REMEMBERED_SECONDS
        if caller.expires_at and caller.expires_at <= now():
            raise Unauthorized("The token has expired. Ask an admin for a new one.")
        return caller

    def _look_up(self, secret_hash: bytes) -> Caller:
        with self._database.read() as session:
            return service.find(session, secret_hash)
