"""Rows of cells under a header, as CSV files and spreadsheets have them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.table import Batch, column_name

MAX_TITLE_ROWS = 20
# As many as a spreadsheet has.
MAX_COLUMNS = 2**14


def check_columns(name: str, columns: Sequence[str]) -> None:
    if len(columns) > MAX_COLUMNS:
        raise Invalid(f"{name} is over the limit of {MAX_COLUMNS} columns. Leave some out.")
    if repeated := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise Invalid(f"{name} has two columns named {quoted(repeated[0])}. Rename one.")


class Header:
    """`names` has a name for each position, which is empty where the column is left out."""

    def __init__(self, name: str, cells: list[str]) -> None:
        self.cells = cells
        self.names = list(map(column_name, cells))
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
