"""CSV and TSV."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, Malformed
from sitgraph.app.files.formulas import is_export, unguarded
from sitgraph.app.files.grid import MAX_TITLE_ROWS, Header, Reading, find_header
from sitgraph.app.files.neo4j import is_import_header
from sitgraph.app.files.table import Batch, IsHeader, Table, in_column
from sitgraph.app.files.text import Text

_DELIMITERS = ",;\t|"
_MAX_HEADER_CHARACTERS = 2**18

# SITGRAPH_MAX_ROW_BYTES is the limit; the default would refuse a text of 128 KB.
csv.field_size_limit(2**31 - 1)


class DelimitedTable(Table):
    delimiter: str
    header: Header
    is_spreadsheet = True

    def __init__(self, text: Text, is_header: IsHeader, earlier: Table | None = None) -> None:
        """Neo4j's header may be a file of its own, `earlier`, for the files that have none."""
        self.name, self._text = text.name, text
        found = find_header(list(_readings(text)), is_header)
        if isinstance(earlier, DelimitedTable) and not (found and is_import_header(found.cells)):
            found = Reading(0, earlier.header.cells, earlier.delimiter)
        if not found:
            raise Invalid(f"{self.name} needs a header. It is empty.")
        self._header_line, self.delimiter = found.place, found.delimiter
        self.header = Header(self.name, found.cells)
        self.columns = self.header.columns
        self._is_export = is_export(self.columns)

    def where(self, place: int, column: object = None) -> str:
        return in_column(f"{self.name} line {place}", column)

    def batches(self) -> Iterator[Batch]:
        line, width = self._header_line + 1, self.header.width
        lines_fed = unused_characters = 0

        def feed() -> Iterator[list[str]]:
            nonlocal lines_fed, unused_characters
            for lines in self._text.lines(newline="" if self._is_export else None):
                # An open quote would gather the rest of the file, and blank lines have no end.
                limits.check("row_bytes", unused_characters, "bytes", self.where(line))
                block = "".join(lines)
                limits.check("values", block.count(self.delimiter), "cells", self.where(line))
                lines_fed += len(lines)
                unused_characters += len(block)
                yield lines

        body = islice(chain.from_iterable(feed()), self._header_line, None)
        reader = csv.reader(body, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        first_line, start = line, 0
        while line > start:
            # One list for all cells: a list for each row would keep the garbage collector busy.
            cells, places, start, end = list[str](), list[int](), line, lines_fed + 1
            try:
                for row in reader:
                    next_line = first_line + reader.line_num
                    if next_line > line + 1:
                        self._refuse_stray_quotes(row, line)
                    if len(row) == width or (row and self._holds_data(row, line)):
                        cells += row[:width]
                        places.append(line)
                    if (line := next_line) > end:
                        break
            except csv.Error as error:
                raise self._malformed(line, error) from None
            if (batch := self._batch(cells, places)).places:
                unused_characters = 0
                yield batch

    def _batch(self, cells: list[str], places: list[int]) -> Batch:
        width = self.header.width
        cells = list(map(unguarded if self._is_export else str.strip, cells))
        columns = [cells[at::width] for at in range(width)]
        if not all(columns[0]) or self.header.may_be_among(columns[0]):
            kept = list(map(self._holds_data, zip(*columns, strict=True), places, strict=True))
            columns = [list(compress(column, kept)) for column in columns]
            places = list(compress(places, kept))
        return self.header.batch(columns, places)

    def _holds_data(self, row: Sequence[str], line: int) -> bool:
        if not any(map(str.strip, row)) or self.header.is_repeated_by(row):
            return False
        width = self.header.width
        if len(row) < width or any(map(str.strip, row[width:])):
            raise Malformed(
                f"{self.where(line)} has {len(row)} cells, but the header names {width}. Give it "
                f"one for each column, and quote any text with {self.delimiter!r} or a line break."
            )
        return True

    def _refuse_stray_quotes(self, row: list[str], line: int) -> None:
        """Much TSV is written without quoting, so two stray quotes could swallow rows."""
        if self.delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in row):
            raise self._malformed(line, "a quote there runs on over other rows")

    def _malformed(self, line: int, cause: object) -> Malformed:
        return Malformed(
            f"{self.where(line)} is malformed: {cause}. Close each quote, and double any quote "
            "inside a quoted cell."
        )


def _readings(text: Text) -> Iterator[Reading]:
    """Each of the first lines, split by each delimiter."""
    for number, line in enumerate(islice(chain.from_iterable(text.lines()), MAX_TITLE_ROWS), 1):
        start = [line[:_MAX_HEADER_CHARACTERS]]
        for delimiter in _DELIMITERS:
            cells = next(csv.reader(start, delimiter=delimiter, skipinitialspace=True))
            yield Reading(number, cells, delimiter)
