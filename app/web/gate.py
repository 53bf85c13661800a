"""Refuses what it can before a body is read: an unknown caller, too many requests, too much."""

from collections import Counter
from time import time

import anyio
from starlette.datastructures import Headers, MultiDict, QueryParams
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sitgraph.app import limits
from sitgraph.app.auth.callers import Callers
from sitgraph.app.auth.schemas import Caller
from sitgraph.app.errors import Malformed, Refusal, TooFast
from sitgraph.app.web.bodies import Body
from sitgraph.app.web.problems import refusal_reply

PUBLIC_PATHS = {"/", "/sign-in", "/healthz", "/readyz", "/docs", "/openapi.json"}
_PUBLIC_FILES = ("/console/", "/swagger/")
_LINGER_SECONDS = 5


class Gate:
    def __init__(self, app: ASGIApp, callers: Callers, stated: limits.Limits) -> None:
        self._app, self._callers, self._limits = app, callers, stated
        self._minute, self._requests = 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limits.in_force.set(self._limits)
        headers = Headers(scope=scope)
        try:
            if scope["path"] not in PUBLIC_PATHS and not scope["path"].startswith(_PUBLIC_FILES):
                caller = await self._callers.identify(headers.get("authorization", ""))
                scope.setdefault("state", {})["caller"] = caller
                self._count(caller)
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise Malformed("The address holds %00, which no id or name does.")
            _take_question(scope)
            body = Body(scope, headers, receive)
        except Refusal as refusal:
            return await _send_and_linger(refusal_reply(refusal), receive, send)
        return await self._app(scope, body.receive, send)

    def _count(self, caller: Caller) -> None:
        minute, second = divmod(int(time()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[caller.id] += 1
        if self._requests[caller.id] > self._limits.max_requests_per_minute:
            over = limits.over("requests_per_minute", "requests a minute")
            raise TooFast(f"The token is {over}. Wait {60 - second} s.", 60 - second)


def _take_question(scope: Scope) -> None:
    """Any route may name a question, so none has to declare it."""
    if b"question" in scope["query_string"]:
        query = MultiDict(QueryParams(scope["query_string"]))
        scope.setdefault("state", {})["question"] = query.pop("question", None)
        scope["query_string"] = str(QueryParams(query)).encode()


async def _send_and_linger(response: Response, receive: Receive, send: Send) -> None:
    """Reply, then discard the body: a client that is cut off while sending never sees why."""
    start = {"status": response.status_code, "headers": response.raw_headers}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with anyio.move_on_after(_LINGER_SECONDS):
        while (await receive()).get("more_body"):
            pass
    await send({"type": "http.response.body"})
