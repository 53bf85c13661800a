"""A file's rows, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

# Whether a row's cells, as `column_name` gives them, hold a column that the caller knows.
IsHeader = Callable[[list[str]], bool]


def column_name(header: str) -> str:
    # In an export of predictions, `p(hate speech)` may stand beside `p(hate_speech)`.
    gap = " " if header.startswith("p(") else "_"
    return gap.join(header.casefold().split())


@dataclass(frozen=True)
class Batch:
    """Some thousands of rows, by column. `places` has each row's line or position in its file.

    A cell is a string, None, or where the format has types a number, boolean, list or object.
    """

    cells: dict[str, Sequence[Any]]
    places: Sequence[int]


class Table(ABC):
    """`columns` are the names known before reading. Formats without a header may add others.

    `convention` is the program whose names were made plain, and `id_groups` gives Neo4j's group
    for the ids in a column. See `conventions.together`.
    """

    name: str
    columns: list[str]
    delimiter: str | None = None
    is_spreadsheet = False
    convention: str | None = None
    id_groups: Mapping[str, str] = MappingProxyType({})

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """From the start, each time that it is called."""

    @abstractmethod
    def where(self, place: int, column: object = None) -> str:
        """For a message: `posts.csv line 7, column id`."""


@dataclass(frozen=True)
class Contents:
    """`rows` is the file's one table, or the nodes of a graph file, which has `edges` too."""

    rows: Table
    edges: Table | None = None
    directed: bool | None = None
    # The file is only a header, for those that follow it.
    is_lone_header: bool = False


class View(Table):
    """Another table, with each batch changed. Messages still point into the file."""

    def __init__(self, table: Table, columns: list[str], change: Callable[[Batch], Batch]) -> None:
        self.name, self.delimiter, self.columns = table.name, table.delimiter, columns
        self.is_spreadsheet, self.convention = table.is_spreadsheet, table.convention
        self._table, self._change = table, change

    def batches(self) -> Iterator[Batch]:
        return (batch for batch in map(self._change, self._table.batches()) if batch.places)

    def where(self, place: int, column: object = None) -> str:
        return self._table.where(place, column)


def renamed(table: Table, names: Mapping[str, str]) -> Table:
    def change(batch: Batch) -> Batch:
        cells = {names.get(column, column): cells for column, cells in batch.cells.items()}
        return Batch(cells, batch.places)

    return View(table, [names.get(column, column) for column in table.columns], change)


def in_column(place: str, column: object) -> str:
    return f"{place}, column {column}" if column else place
