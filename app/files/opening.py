"""Telling a file's format, from its content and its name."""

from typing import BinaryIO

from sitgraph.app.files.delimited import DelimitedTable
from sitgraph.app.files.source import Source
from sitgraph.app.files.table import Contents, IsHeader
from sitgraph.app.files.text import Text


def open_file(
    file: BinaryIO,
    name: str,
    *,
    is_header: IsHeader,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Contents:
    """`file` is seekable, and stays open for as long as the tables are read."""
    return Contents(DelimitedTable(Text(Source(file, name), encoding), is_header))
