"""Rows of cells under a header, as CSV files and spreadsheets have them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.neo4j import plain_names
from sitgraph.app.files.table import Batch, IsHeader, column_name

MAX_TITLE_ROWS = 50
# As many as a spreadsheet has.
MAX_COLUMNS = 2**14


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Invalid(f"{name} is over the limit of {MAX_COLUMNS} columns. Leave some out.")


def check_columns(name: str, columns: Sequence[str]) -> None:
    check_width(name, len(columns))
    if repeated := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise Invalid(f"{name} has two columns named {quoted(repeated[0])}. Rename one.")


class Reading(NamedTuple):
    """A row that might be the header."""

    place: int
    cells: list[str]
    delimiter: str = ""

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(readings: Sequence[Reading], is_header: IsHeader) -> Reading | None:
    """The first row with a known column, or failing that the first full row of the usual shape."""

    def known_columns(reading: Reading) -> int:
        return sum(is_header([name]) for name in set(plain_names(reading.cells)))

    readings = [reading for reading in readings if reading.filled]
    if fitting := [reading for reading in readings if is_header(plain_names(reading.cells))]:
        # A title may hold a column's name too, but the header is then wider and holds more.
        wider = [reading for reading in fitting if reading.filled > fitting[0].filled]
        return max([fitting[0], *wider], key=known_columns)
    shapes = Counter((reading.delimiter, len(reading.cells)) for reading in readings)
    rows = Counter(reading.delimiter for reading in readings)
    split = Counter(reading.delimiter for reading in readings if reading.filled > 1)

    def likelihood(reading: Reading) -> tuple[int, ...]:
        width = len(reading.cells)
        is_full = reading.filled >= width - 1
        # In a file of one column, a few texts hold what looks like a delimiter.
        is_split = reading.filled > 1 and 4 * split[reading.delimiter] >= rows[reading.delimiter]
        return is_split, shapes[reading.delimiter, width], width, is_full

    return max(readings, key=likelihood, default=None)


class Header:
    """`names` has a name for each position, which is empty where the column is left out."""

    def __init__(self, name: str, cells: list[str]) -> None:
        self.cells = cells
        self.names = plain_names(cells)
        self.columns = list(filter(None, self.names))
        check_columns(name, self.columns)
        self.width = max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)
        self._spelling = list(map(column_name, cells[: self.width]))

    def is_repeated_by(self, row: Sequence[Any]) -> bool:
        """Files joined end to end repeat the header, and perhaps its BOM."""
        return (
            len(row) >= self.width > 0
            and column_name(str(row[0]).strip('\ufeff"')) == self._spelling[0]
            and [column_name(str(cell)) for cell in row[1 : self.width]] == self._spelling[1:]
        )

    def may_be_among(self, first_cells: Sequence[str]) -> bool:
        """A quick test of a batch's first column, which spares most a look at each row."""
        return self._spelling[0].partition("_")[0] in "".join(first_cells).casefold()

    def batch(self, columns: Sequence[Sequence[Any]], places: Sequence[int]) -> Batch:
        named = zip(self.names, columns, strict=False)
        return Batch({name: cells for name, cells in named if name}, places)
