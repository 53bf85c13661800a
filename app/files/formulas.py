"""Keeping the cells of our CSV exports from running as formulas, and undoing that exactly."""

import re
from datetime import datetime

# The first columns of each export, by which it is known when it comes back.
NODE_COLUMNS: dict[str, type] = {"node": str}
PAIR_COLUMNS: dict[str, type] = {"source": str, "target": str}
LABEL_COLUMNS = {"label": str, "purpose": str, "actor": str, "created_at": datetime}
PSEUDO_LABEL_COLUMNS = {"label": str, "sit_confidence": float}
POST_COLUMNS = NODE_COLUMNS | {"text": str, "label": str, "created_at": datetime, "metadata": str}
PREDICTION_COLUMNS = NODE_COLUMNS | {
    "label": str,
    "confidence": float,
    "source": str,
    "round": str,
    "model": str,
    "sit_confidence": float,
}
_EXPORTS = [
    list(POST_COLUMNS),
    list(PREDICTION_COLUMNS),
    *([*ids, *LABEL_COLUMNS] for ids in (NODE_COLUMNS, PAIR_COLUMNS)),
    *([*ids, *PSEUDO_LABEL_COLUMNS] for ids in (NODE_COLUMNS, PAIR_COLUMNS)),
]
# A cell that already looks guarded is guarded again, or it could not be told from one that is.
_FORMULA = re.compile(r"'*\s*[-=+@\t\r＝＋－＠]")


def guarded(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe, and never runs it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_export(columns: list[str]) -> bool:
    return any(columns[: len(first)] == first for first in _EXPORTS)
