"""Refuses a request without the token, or one that is too large, before its body is read."""

import secrets

import anyio
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sitgraph.app.problems import problem, too_large

_PUBLIC_PATHS = {"/healthz", "/docs", "/openapi.json"}
_LINGER_SECONDS = 5


class Gate:
    def __init__(self, app: ASGIApp, token: str, max_body_bytes: int) -> None:
        self._app, self._token, self._max_body_bytes = app, token.encode(), max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await _send_and_linger(refusal, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        known = secrets.compare_digest(token.strip().encode("latin-1"), self._token)
        if scope["path"] not in _PUBLIC_PATHS and not (known and scheme.lower() == "bearer"):
            detail = (
                "The token is missing or wrong. Send 'Authorization: Bearer TOKEN', with "
                "SITGRAPH_ADMIN_TOKEN or the file admin-token in the server's home folder."
            )
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self._max_body_bytes:
            return too_large(self._max_body_bytes)
        return None


async def _send_and_linger(response: Response, receive: Receive, send: Send) -> None:
    """Reply, then discard the body: a client that is cut off while sending never sees why."""
    start = {"status": response.status_code, "headers": response.raw_headers}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with anyio.move_on_after(_LINGER_SECONDS):
        while (await receive()).get("more_body"):
            pass
    await send({"type": "http.response.body"})
