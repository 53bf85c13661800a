"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitgraph.app import logs

_GIVEN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_PROBES = {"/healthz", "/readyz", "/metrics"}
_METHODS = {str(method) for method in HTTPMethod}
logger = logging.getLogger(__name__)


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "sitgraph_request_seconds",
            "Requests that this process has answered.",
            ["method", "route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        # Not undone afterwards, as the server logs a crash only once it has passed through here.
        logs.context.set({"request_id": request_id})
        status, started = 500, time.perf_counter()

        async def watched_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            return await self._app(scope, receive, watched_send)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since the path itself holds node ids or whatever a caller typed.
        route = getattr(scope.get("route"), "path", "none")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._seconds.labels(method, route, status).observe(seconds)
        caller = scope.get("state", {}).get("caller")
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        level = logging.DEBUG if route in _PROBES else logging.INFO
        logger.log(level, "Request", extra=fields | {"actor": caller and caller.name})
