"""Reading a CSV file into rows that remember their lines."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, Malformed, quoted
from sitgraph.app.files.table import column_name as column_name

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 20
_MAX_HEADER_CHARACTERS = 2**20

# The size of the body is the limit; the default would refuse a text of 128 KB.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class CsvTable:
    """`rows` are keyed by `columns`, and `lines` gives the line on which each starts."""

    name: str
    delimiter: str
    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]

    def where(self, row: int, column: object = None) -> str:
        place = f"{self.name} line {self.lines[row]}"
        return f"{place}, column {column}" if column else place


def read_csv(
    name: str, content: bytes, required: tuple[str, ...], limit_name: str | None = None
) -> CsvTable:
    """The header is the first line with the `required` columns, which also gives the delimiter."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Malformed(f"{name} line {line} is not UTF-8. Save the file as CSV UTF-8.") from None
    title_lines, delimiter = _find_header(name, text, required)
    if limit_name:
        limits.check("values", text.count(delimiter), "cells", name)
    # Rows take far more room than their text, so they are counted first if they may be too many.
    if limit_name and text.count("\n") + text.count("\r") > (most := limits.limit(limit_name)):
        counted = islice(_records(name, content, title_lines, delimiter), 1, most + 2)
        limits.check(limit_name, sum(1 for _ in counted), "rows", name)
    records = _records(name, content, title_lines, delimiter)
    _, header = next(records)
    columns = [column_name(cell) for cell in header]
    if repeated := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise Invalid(f"{name} has two columns named {quoted(repeated[0])}. Rename one.")
    width = max(position for position, column in enumerate(columns, 1) if column)

    rows, lines = [], []
    for line, cells in records:
        if column_name(cells[0]) == columns[0] and list(map(column_name, cells)) == columns:
            # Files joined end to end repeat the header.
            continue
        if len(cells) < width or any(cells[width:]):
            raise Malformed(
                f"{name} line {line} has {len(cells)} cells, but the header names {width}. Give it "
                f"one for each column, and quote any text with {delimiter!r} or a line break."
            )
        rows.append({column: cell for column, cell in zip(columns, cells, strict=False) if column})
        lines.append(line)
    return CsvTable(name, delimiter, [column for column in columns if column], rows, lines)


def _find_header(name: str, text: str, required: tuple[str, ...]) -> tuple[int, str]:
    start = io.StringIO(text[:_MAX_HEADER_CHARACTERS], newline=None)
    lines = list(islice(start, _MAX_TITLE_LINES))
    for position, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if set(required) <= set(map(column_name, cells)):
                return position, delimiter
    found = f"It starts with {quoted(lines[0].strip())}" if lines else "It is empty"
    raise Invalid(f"{name} needs a header with the columns {' and '.join(required)}. {found}.")


def _records(
    name: str, content: bytes, skipped: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """The first line and trimmed cells of each record that is not blank."""
    lines = islice(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for record in reader:
            # Much TSV is written without quoting, so two stray quotes could swallow rows.
            if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in record):
                raise csv.Error("a quote there runs on over other rows")
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Malformed(
            f"{name} line {line} is malformed: {error}. Close each quote, and double any quote "
            "inside a quoted cell."
        ) from None
