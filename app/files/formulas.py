"""Keeping the cells of our CSV exports from running as formulas, and undoing that exactly."""

import re

PREDICTION_COLUMNS = ("node", "label", "confidence", "source", "round", "model", "sit_confidence")
LABEL_COLUMNS = ("label", "purpose", "actor", "created_at")
_EXPORTS = (PREDICTION_COLUMNS, ("node", *LABEL_COLUMNS), ("source", "target", *LABEL_COLUMNS))
# A cell that already looks guarded is guarded again, or it could not be told from one that is.
_FORMULA = re.compile(r"'*\s*[-=+@\t\r＝＋－＠]")


def guarded(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe, and never runs it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_export(columns: list[str]) -> bool:
    return any(tuple(columns[: len(first)]) == first for first in _EXPORTS)
