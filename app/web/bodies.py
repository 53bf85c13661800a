"""Reading a request's body within its limits, and only once a route asks for it."""

import gzip
import io
import re
import zlib

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from sitgraph.app import limits
from sitgraph.app.errors import Malformed, UnsupportedType, quoted
from sitgraph.app.web.json_limits import check_json

_UPLOAD = re.compile(r"/graphs(/[^/]+/nodes)?")


def _is_upload(scope: Scope) -> bool:
    return scope["method"] == "POST" and bool(_UPLOAD.fullmatch(scope["path"]))


def media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def content_encoding(headers: Headers) -> str:
    return headers.get("content-encoding", "identity").strip().lower()


def is_form(scope: Scope) -> bool:
    """Whether it is an upload of files, which its route streams and nobody reads whole."""
    return _is_upload(scope) and media_type(Headers(scope=scope)) == "multipart/form-data"


class Body:
    """Making one checks what the headers tell."""

    def __init__(self, scope: Scope, headers: Headers, receive: Receive) -> None:
        self._receive, self._is_read, self._size = receive, False, 0
        self._is_upload, self._is_form = _is_upload(scope), is_form(scope)
        names = ["body_bytes"] if self._is_upload else ["body_bytes", "request_bytes"]
        self._limit = "file_bytes" if self._is_form else min(names, key=limits.limit)
        self._encoding = content_encoding(headers)
        if self._encoding not in ("identity", "gzip"):
            raise UnsupportedType(
                f"Content-Encoding {quoted(self._encoding)} is not supported. Use gzip, or none."
            )
        limits.check(self._limit, int(headers.get("content-length", 0)), "bytes", "The body")

    async def receive(self) -> Message:
        if self._is_read or self._is_form:
            return await self._piece()
        self._is_read, content = True, io.BytesIO()
        while (message := await self._piece())["type"] == "http.request":
            content.write(message.get("body", b""))
            if not message.get("more_body"):
                return {"type": "http.request", "body": await self._opened(content.getvalue())}
        return message

    async def _piece(self) -> Message:
        message = await self._receive()
        self._size += len(message.get("body", b""))
        limits.check(self._limit, self._size, "bytes", "The body")
        return message

    async def _opened(self, body: bytes) -> bytes:
        if self._encoding == "gzip":
            body = await run_in_threadpool(_gunzip, body, self._limit)
        # An upload checks its own JSON, against more limits.
        if not self._is_upload:
            check_json(body, "The body")
        return body


def _gunzip(body: bytes, limit_name: str) -> bytes:
    try:
        opened = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.limit(limit_name) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The body is not whole gzip data: {error}.") from None
    limits.check(limit_name, len(opened), "bytes", "The body, decompressed,")
    return opened
