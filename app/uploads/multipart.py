"""Streaming a form to files that have no name, so that not even a crash leaves one behind."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, Malformed
from sitgraph.app.files.source import Source
from sitgraph.app.storage.failures import explained
from sitgraph.app.uploads.form import Form, FormFile
from sitgraph.app.validation import storable
from sitgraph.app.web.bodies import content_encoding

MAX_PARTS = 200
_MAX_NAME_CHARACTERS, _IN_MEMORY_BYTES = 200, 2**20


@asynccontextmanager
async def received_form(request: Request) -> AsyncIterator[Form]:
    _, options = parse_options_header(request.headers["content-type"])
    if not options.get(b"boundary"):
        raise Malformed("The form's Content-Type lacks its boundary. Let the client set it.")
    with explained(), ExitStack() as stack:
        parts = _Parts(stack.enter_context(Form()))
        try:
            parser = parts.parser(options[b"boundary"])
            if content_encoding(request.headers) == "gzip":
                with _spooled() as packed:
                    async for piece in request.stream():
                        await run_in_threadpool(packed.write, piece)
                    await run_in_threadpool(_unpack, packed, parser)
            else:
                async for piece in request.stream():
                    if piece:
                        await run_in_threadpool(parser.write, piece)
        except FormParserError as error:
            raise Malformed(f"The form cannot be read: {error}.") from None
        if not parts.is_whole:
            raise Malformed("The form is cut short: it lacks its last boundary. Send it again.")
        yield parts.form


def _spooled() -> BinaryIO:
    return cast(BinaryIO, SpooledTemporaryFile(_IN_MEMORY_BYTES))


def _unpack(packed: BinaryIO, parser: MultipartParser) -> None:
    for block in Source(packed, "The body").blocks():
        parser.write(block)


class _Parts:
    """Starlette's own parser drops a part that is cut short, and has no limit on all text."""

    def __init__(self, form: Form) -> None:
        self.form, self.is_whole = form, False
        self._header, self._value, self._text = bytearray(), bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._text_bytes = 0

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_content,
                "on_part_data": lambda data, start, end: self._take(data[start:end]),
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            _, self._disposition = parse_options_header(bytes(self._value))
        self._header.clear()
        self._value.clear()

    def _named(self, option: bytes) -> str:
        name = self._disposition.get(option, b"").decode(errors="replace")
        return storable(name[:_MAX_NAME_CHARACTERS])

    def _begin_content(self) -> None:
        if len(self.form.files) + len(self.form.texts) == MAX_PARTS:
            raise Invalid(f"The form is over the limit of {MAX_PARTS} fields. Join some files.")
        if b"filename" in self._disposition:
            field = self._named(b"name")
            self.form.files.append(FormFile(field, self._named(b"filename") or field, _spooled()))

    def _take(self, piece: bytes) -> None:
        if b"filename" in self._disposition:
            self.form.files[-1].content.write(piece)
        else:
            self._text_bytes += len(piece)
            limits.check(
                "request_bytes", self._text_bytes, "bytes", "The text of the form's fields"
            )
            self._text.extend(piece)

    def _end_part(self) -> None:
        if b"filename" in self._disposition:
            self.form.files[-1].content.flush()
        else:
            field = self._named(b"name")
            try:
                self.form.texts.append((field, self._text.decode()))
            except UnicodeDecodeError:
                raise Malformed(f"The form field `{field}` is not UTF-8. Send it so.") from None
        self._disposition = {}
        self._text.clear()

    def _end(self) -> None:
        self.is_whole = True
