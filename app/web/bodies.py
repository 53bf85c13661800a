"""Reading a request's body within its limits, and only once a route asks for it."""

import gzip
import io
import zlib

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from sitgraph.app import limits
from sitgraph.app.errors import Malformed, UnsupportedType, quoted
from sitgraph.app.web.json_limits import check_json

_UPLOAD = ("POST", "/graphs")


class Body:
    """Making one checks what the headers tell."""

    def __init__(self, scope: Scope, headers: Headers, receive: Receive) -> None:
        self._receive, self._is_read = receive, False
        self._is_upload = (scope["method"], scope["path"]) == _UPLOAD
        names = ["body_bytes"] if self._is_upload else ["body_bytes", "request_bytes"]
        self._limit = min(names, key=limits.limit)
        self._encoding = headers.get("content-encoding", "identity").strip().lower()
        if self._encoding not in ("identity", "gzip"):
            raise UnsupportedType(
                f"Content-Encoding {quoted(self._encoding)} is not supported. Use gzip, or none."
            )
        limits.check(self._limit, int(headers.get("content-length", 0)), "bytes", "The body")

    async def receive(self) -> Message:
        if self._is_read:
            return await self._receive()
        self._is_read, content = True, io.BytesIO()
        while (message := await self._receive())["type"] == "http.request":
            content.write(message.get("body", b""))
            limits.check(self._limit, content.tell(), "bytes", "The body")
            if not message.get("more_body"):
                return {"type": "http.request", "body": await self._opened(content.getvalue())}
        return message

    async def _opened(self, body: bytes) -> bytes:
        if self._encoding == "gzip":
            body = await run_in_threadpool(gunzip, body, "The body", self._limit)
        # An upload may be a form, and checks its own JSON.
        if not self._is_upload:
            check_json(body, "The body")
        return body


def gunzip(content: bytes, name: str, limit_name: str, spent: int = 0) -> bytes:
    """`spent` is what other parts of the request have taken of the limit."""
    try:
        room = max(0, limits.limit(limit_name) - spent)
        opened = gzip.GzipFile(fileobj=io.BytesIO(content)).read(room + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"{name} is not whole gzip data: {error}.") from None
    limits.check(limit_name, spent + len(opened), "bytes", f"{name}, decompressed,")
    return opened
