"""Reading cells, without guessing where they could mean two things. A bad one is a ValueError."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sitgraph.app.errors import quoted
from sitgraph.app.files.records import EXACT_BELOW
from sitgraph.app.validation import KindName, Name, NodeId

# What R, pandas, spreadsheets and databases write for "no value".
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-"}
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_FORMATTED = re.compile(r"[-+−$€£(]*\d[\d.,'\s]*[%$€£)kKM]?")
_POINT_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d|\d{16,}\.0")
_WHOLE = re.compile(r"\d{1,15}\.0")


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.casefold() in _MISSING)


def _typed(annotation: Any) -> Callable[[Any], str]:
    adapter = TypeAdapter[str](annotation)

    def read(cell: Any) -> str:
        try:
            return adapter.validate_python(cell)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ") + ".") from None

    return read


_node_id = _typed(NodeId)
_kind_name, _class_name = (lru_cache(1024)(_typed(name)) for name in (KindName, Name))


def identifier(cell: Any) -> str:
    if isinstance(cell, str) and not (("+" in cell or "." in cell) and _ROUNDED.fullmatch(cell)):
        return cell
    if cell is None:
        return ""
    if type(cell) is int or (type(cell) is float and abs(cell) < EXACT_BELOW and cell % 1 == 0):
        return str(int(cell))
    if isinstance(cell, str | float):
        raise ValueError(
            f"{quoted(str(cell))} is an id that was saved as a number, and may have lost digits. "
            "Export the file again with the ids as text."
        )
    raise ValueError("must be one id.")


def without_point(name: str) -> str:
    """Pandas writes 12 as 12.0 in a column that has gaps."""
    return name[:-2] if _WHOLE.fullmatch(name) else name


def user(cell: Any) -> str | None:
    return None if is_missing(cell) else _node_id(without_point(identifier(cell)))


def kind(cell: Any, *, is_spreadsheet: bool) -> str | None:
    """Other formats can say that there is no value, so there `none` is a kind."""
    return (
        None
        if cell in (None, "") or (is_spreadsheet and is_missing(cell))
        else _kind_name(text(cell))
    )


def text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dict | list):
        raise ValueError("must be text, not a list or an object.")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else json.dumps(cell)


def label(cell: Any, is_class: Callable[[str], bool] | None) -> str | None:
    if isinstance(cell, list) and len(cell) > 1:
        raise ValueError("has several labels, and a node takes one. Keep one.")
    if isinstance(cell, list):
        cell = cell[0] if cell else None
    if not (name := text(cell).strip()):
        return None
    if not is_missing(name) or (is_class and is_class(name)):
        return _class_name(name)
    if not is_class:
        raise ValueError(
            f"{quoted(name)} could be a class or mean no label. List the classes in the form "
            "field `classes`, or leave such cells empty."
        )
    return None


def moment(cell: Any) -> Any:
    """BigQuery's and Twitter's ways of writing a time, as ISO 8601."""
    if not isinstance(cell, str):
        return cell
    if cell[:1].isalpha():
        with suppress(ValueError):
            return datetime.strptime(cell, "%a %b %d %H:%M:%S %z %Y").isoformat()
    return cell.removesuffix(" UTC")


def looks_numeric(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_PLAIN.fullmatch(cell) or _FORMATTED.fullmatch(cell))
    return type(cell) in (int, float)


class Numbers:
    """A column of them. Only all of it tells whether 1.234 could be over a thousand."""

    def __init__(self, delimiter: str | None) -> None:
        # Semicolons come from countries where it is.
        self._may_mark_thousands = delimiter == ";"
        self._doubtful: str | None = None

    def __call__(self, cell: Any) -> float | None:
        if is_missing(cell):
            return None
        written = str(cell)
        if not _PLAIN.fullmatch(written) or not math.isfinite(number := float(written)):
            raise ValueError(
                f"{quoted(written)} is not a plain number. Write it like 1234.5, or leave it empty."
            )
        if self._may_mark_thousands and "." in written:
            self._may_mark_thousands = bool(_POINT_THOUSANDS.fullmatch(written))
            self._doubtful = self._doubtful or written
        return number

    def doubt(self) -> str | None:
        if not (self._may_mark_thousands and self._doubtful):
            return None
        return (
            f"the point in {quoted(self._doubtful)} could mark decimals or thousands. Leave out "
            "thousands separators, or save the file with commas."
        )
