"""A sheet of an xlsx workbook."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

import openpyxl

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, Refusal, UnsupportedType, quoted
from sitgraph.app.files.grid import MAX_TITLE_ROWS, Header, Reading, find_header
from sitgraph.app.files.neo4j import plain_names
from sitgraph.app.files.records import EXACT_BELOW, RUN_RECORDS, plain
from sitgraph.app.files.source import BLOCK_BYTES, Source
from sitgraph.app.files.table import Batch, IsHeader, Table, column_name, in_column
from sitgraph.app.files.xml_stream import unescaped

_MAX_ROWS = 2**20
# A spreadsheet saves a formula's result, and marks an empty one as text.
_NO_RESULT = re.compile(rb'<c r="\w+"(?: s="\d+")?><f>[^<]*</f><v(?: ?/>|></v>)')


class SheetTable(Table):
    is_spreadsheet = True

    def __init__(self, source: Source, is_header: IsHeader, chosen: str | None) -> None:
        self.name, self._source, file = source.name, source, source.seekable()
        with _reading(source):
            _check_sizes(source, file)
            book = openpyxl.load_workbook(
                file, read_only=True, data_only=_is_computed(file), keep_links=False
            )
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if chosen is not None:
            sheets = [
                one for one in book.worksheets if column_name(one.title) == column_name(chosen)
            ]
            if not sheets:
                names = _names(book.worksheets)
                raise Invalid(f"{self.name} has no sheet {quoted(chosen)}. It has {names}.")
        headers = {one: found for one in sheets if (found := self._header_of(one, is_header))}
        if not headers:
            raise Invalid(f"{self.name} needs a header. It is empty.")
        known = [sheet for sheet, found in headers.items() if is_header(plain_names(found.cells))]
        if len(fitting := known or list(headers)) > 1:
            raise Invalid(
                f"{self.name} has several sheets that could be meant: {_names(fitting)}. Name one "
                "in `sheet`, or save it by itself."
            )
        [self._sheet] = fitting
        self._header_row, cells, _ = headers[self._sheet]
        self.header = Header(self.name, cells)
        self.columns = self.header.columns

    def where(self, place: int, column: object = None) -> str:
        return in_column(f"{self.name} row {place}", column)

    def batches(self) -> Iterator[Batch]:
        width, rows = self.header.width, islice(self._rows(self._sheet), self._header_row, None)
        while run := list(islice(rows, RUN_RECORDS)):
            kept = {at: row for at, row in run if row and not self.header.is_repeated_by(row)}
            if beyond := next((at for at, row in kept.items() if len(row) > width), None):
                raise Invalid(
                    f"{self.where(beyond)} has a cell to the right of the last column. Give that "
                    "column a name, or clear it."
                )
            if kept:
                padded = (row + [None] * (width - len(row)) for row in kept.values())
                yield self.header.batch(list(zip(*padded, strict=True)), list(kept))

    def _header_of(self, sheet: Any, is_header: IsHeader) -> Reading | None:
        rows = islice(self._rows(sheet), MAX_TITLE_ROWS)
        texts = {at: ["" if cell is None else str(cell) for cell in row] for at, row in rows}
        width = max(map(len, texts.values()), default=0)
        padded = [Reading(at, cells + [""] * (width - len(cells))) for at, cells in texts.items()]
        return find_header(padded, is_header)

    def _rows(self, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        """Each with its number, and without the empty cells at its end."""
        # Some programs state a size that is too small, which would cut the sheet short.
        sheet.reset_dimensions()
        with _reading(self._source):
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                if number > _MAX_ROWS:
                    raise ValueError("it has more rows than a sheet can")
                cells = list(map(_cell, row)) if row.count(None) < len(row) else []
                while cells and cells[-1] is None:
                    cells.pop()
                yield number, cells


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return unescaped(value).replace("\r\n", "\n").strip() or None
    if type(value) in (int, float):
        return int(value) if abs(value) < EXACT_BELOW and value % 1 == 0 else plain(float(value))
    return plain(value)


def _names(sheets: Sequence[Any]) -> str:
    return ", ".join(quoted(sheet.title) for sheet in sheets[:20])


def _check_sizes(source: Source, file: BinaryIO) -> None:
    """Sheets are read a row at a time, and the other parts whole."""
    archive = zipfile.ZipFile(file)
    if "[Content_Types].xml" not in archive.namelist():
        raise UnsupportedType(
            f"{source.name} is a zip archive, but not xlsx. Unpack it, or save it as xlsx or CSV."
        )
    parts = archive.infolist()
    source.check_expanded(sum(part.file_size for part in parts))
    sheets = _sheets(archive)
    held = sum(part.file_size for part in parts) - sum(part.file_size for part in sheets)
    limits.check("body_bytes", held, "bytes", f"The text of {source.name}, decompressed,")
    for part in sheets:
        sheet, row_bytes = archive.open(part), 0
        while block := sheet.read(BLOCK_BYTES):
            row_bytes = 0 if b"<row" in block or b":row" in block else row_bytes + len(block)
            limits.check("row_bytes", row_bytes, "bytes", f"A row of {source.name}")


def _sheets(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [part for part in archive.infolist() if part.filename.startswith("xl/worksheets/")]


def _is_computed(file: BinaryIO) -> bool:
    """Pandas saves a text that starts with `=` as a formula, which has no result to read."""
    archive = zipfile.ZipFile(file)
    for part in _sheets(archive):
        sheet, earlier = archive.open(part), b""
        while block := sheet.read(BLOCK_BYTES):
            if b"</f>" in (both := earlier + block) and _NO_RESULT.search(both):
                return False
            earlier = block
    return True


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    # openpyxl passes on whatever a damaged part happens to raise.
    except Exception as error:
        raise source.damaged(error) from None
