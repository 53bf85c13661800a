"""Tables of records, which have typed values and may nest."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain
from typing import Any

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.grid import check_width
from sitgraph.app.files.table import Batch, Table, column_name, in_column

Record = dict[str, Any]
# Records with their places, in runs that are small enough to hold in memory.
Runs = Iterator[list[tuple[int, Record]]]
WHOLE_OBJECTS = ("metadata", "features", "groups", "parents")
RUN_RECORDS = 1000
# A spreadsheet keeps 15 digits of a number.
EXACT_BELOW = 1e15


class RecordTable(Table):
    """`columns` are those `declared` and those of the first run. Every batch has them."""

    def __init__(
        self, name: str, unit: str, runs: Callable[[], Runs], declared: Iterable[str] = ()
    ) -> None:
        self.name, self._unit, self._runs = name, unit, runs
        self.columns = list(dict.fromkeys(map(column_name, declared)))
        if first := next(self.batches(), None):
            self.columns = list(first.cells)

    def batches(self) -> Iterator[Batch]:
        for run in filter(None, self._runs()):
            places, records = zip(*run, strict=True)
            empty = {column: [None] * len(run) for column in self.columns}
            yield Batch(empty | flattened(self.name, _by_key(self.name, records)), places)

    def where(self, place: int, column: object = None) -> str:
        return in_column(f"{self.name} {self._unit} {place}", column)


def flattened(name: str, columns: Iterable[tuple[str, Sequence[Any]]]) -> dict[str, Sequence[Any]]:
    """A column of objects becomes one for each key, such as `account.acct`."""
    flat: dict[str, Sequence[Any]] = {}
    for column, cells in _leaves(name, columns, ""):
        flat[column] = _merged(name, column, flat[column], cells) if column in flat else cells
        check_width(name, len(flat))
    flat.pop("", None)
    return flat


def plain(value: Any) -> Any:
    """`value` in the types of JSON."""
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(plain, value))
        case date() | time():
            return value.isoformat()
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def _by_key(name: str, records: Sequence[Record]) -> Iterator[tuple[str, Sequence[Any]]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_width(name, len(keys))
    return ((key, [record.get(key) for record in records]) for key in keys)


def _leaves(
    name: str, columns: Iterable[tuple[str, Sequence[Any]]], prefix: str
) -> Iterator[tuple[str, Sequence[Any]]]:
    for key, cells in columns:
        column = prefix + column_name(key)
        # The keys of `probabilities` are classes, which may differ by less than columns do.
        if column in (*WHOLE_OBJECTS, "probabilities") or dict not in set(map(type, cells)):
            yield column, cells
            continue
        objects = [cell if isinstance(cell, dict) else {} for cell in cells]
        yield from _leaves(name, _by_key(name, objects), f"{column}.")
        others = [None if isinstance(cell, dict) else cell for cell in cells]
        if others.count(None) < len(others):
            yield column, others


def _merged(name: str, column: str, these: Sequence[Any], those: Sequence[Any]) -> list[Any]:
    """One record's `Text` is another's `text`."""
    pairs = list(zip(these, those, strict=True))
    if any(this is not None and that is not None and this != that for this, that in pairs):
        raise Invalid(f"{name} has two columns named {quoted(column)}. Rename one.")
    return [that if this is None else this for this, that in pairs]
