"""A file's rows, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# Whether a row's cells, as `column_name` gives them, hold a column that the caller knows.
IsHeader = Callable[[list[str]], bool]


def column_name(header: str) -> str:
    return "_".join(header.casefold().split())


@dataclass(frozen=True)
class Batch:
    """Some thousands of rows, by column. `places` has each row's line or position in its file.

    A cell is a string, None, or where the format has types a number, boolean, list or object.
    """

    cells: dict[str, Sequence[Any]]
    places: Sequence[int]


class Table(ABC):
    """`columns` are the names known before reading. Formats without a header may add others."""

    name: str
    columns: list[str]
    delimiter: str | None = None

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """From the start, each time that it is called."""

    @abstractmethod
    def where(self, place: int, column: object = None) -> str:
        """For a message: `posts.csv line 7, column id`."""


@dataclass(frozen=True)
class Contents:
    """`rows` is the file's one table, or a graph file's nodes. Only a graph file has the rest."""

    rows: Table
    edges: Table | None = None
    directed: bool | None = None
