"""Replying with a page, or with a file that is streamed from one snapshot."""

from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import Any

from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from sqlalchemy.orm import Session
from starlette.types import Receive, Scope, Send

from sitgraph.app.auth.access import Access
from sitgraph.app.exports.listing import Listing
from sitgraph.app.pages import Page, PageRequest

MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "graphml": "application/graphml+xml",
}
_TABLE_FORMATS = ("jsonl", "csv", "parquet")
TABLE_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"content": {MEDIA_TYPES[format]: {} for format in _TABLE_FORMATS}}
}


class Download(StreamingResponse):
    def __init__(
        self, access: Access, name: str, format: str, write: Callable[[Session], Iterator[bytes]]
    ) -> None:
        def pieces() -> Generator[bytes]:
            with access.read() as session:
                yield from write(session)

        self._pieces = pieces()
        super().__init__(
            # Taking the first piece here lets a refusal be raised before the reply has begun.
            chain([next(self._pieces, b"")], self._pieces),
            media_type=MEDIA_TYPES[format],
            headers={"Content-Disposition": f'attachment; filename="{name}.{format}"'},
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A client that hangs up must not leave the snapshot open, with erased text in it.
            self._pieces.close()


def download[T: BaseModel](
    access: Access, name: str, format: str, listing_in: Callable[[Session], Listing[T]]
) -> Download:
    # Arrow is slow to import, and many servers never need it.
    from sitgraph.app.exports.writers import WRITERS

    write = WRITERS[format]
    return Download(access, name, format, lambda session: write(session, listing_in(session)))


def page_or_download[T: BaseModel](
    access: Access,
    name: str,
    format: str,
    paging: PageRequest,
    listing_in: Callable[[Session], Listing[T]],
) -> Page[T] | Download:
    if format in _TABLE_FORMATS:
        return download(access, name, format, listing_in)
    with access.read() as session:
        return listing_in(session).page(session, paging)
