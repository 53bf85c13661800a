"""Lists and objects that are spelt out in a cell. A bad one is a ValueError."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from sitgraph.app import limits
from sitgraph.app.errors import Invalid
from sitgraph.app.web.json_limits import check_json

_ITEM_AND_GAP = re.compile(r"""('(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|[}\d])(\s+(?=['"{\d]))?""")
# Python's parser takes hundreds of bytes for each character.
_MAX_LITERAL_CHARACTERS = 2**17


def from_json(cell: Any) -> Any:
    """The list or object that a cell spells as JSON, or else the cell."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        # Counting spares nearly every cell the closer look.
        if cell.count("[") + cell.count("{") > limits.limit("nesting"):
            try:
                check_json(cell, "it")
            except Invalid as refusal:
                raise ValueError(str(refusal)) from None
        with suppress(ValueError):
            return json.loads(cell)
    return cell


def from_literal(cell: Any) -> Any:
    """The list or object that a cell spells as JSON or as pandas writes it, or else the cell."""
    if not isinstance(cell := from_json(cell), str) or not cell.startswith(("[", "{")):
        return cell
    if len(cell) <= _MAX_LITERAL_CHARACTERS:
        # NumPy puts no commas between items, and Python would read 'a' 'b' as one string.
        literal = _ITEM_AND_GAP.sub(lambda found: found[1] + ("," if found[2] else ""), cell)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(literal)))
    if cell.startswith(("[{'", '[{"', "{'")):
        raise ValueError("holds an object that is not JSON. Save the table as JSON Lines.")
    return cell
