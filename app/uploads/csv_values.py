"""Reading cells as numbers, without guessing where they could mean two things."""

import math
import re

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.csv_table import CsvTable

# What R, pandas, spreadsheets and databases write for "no value".
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMATTED = re.compile(r"[-+−$€£(]*\d[\d.,'\s]*[%$€£)kKM]?")
_POINT_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def _filled(table: CsvTable, column: str) -> dict[int, str]:
    return {n: row[column] for n, row in enumerate(table.rows) if not is_missing(row[column])}


def looks_numeric(table: CsvTable, column: str) -> bool:
    cells = _filled(table, column).values()
    numeric = sum(bool(_PLAIN.fullmatch(cell) or _FORMATTED.fullmatch(cell)) for cell in cells)
    return 2 * numeric >= len(cells)


def numbers(table: CsvTable, column: str) -> list[float | None]:
    cells = _filled(table, column)
    for row, cell in cells.items():
        if not _PLAIN.fullmatch(cell) or not math.isfinite(float(cell)):
            raise Invalid(
                f"{table.where(row, column)}: {quoted(cell)} is not a plain number. "
                "Write it like 1234.5, or leave it empty."
            )
    # Semicolons come from countries where 1.234 is over a thousand.
    pointed = {row: cell for row, cell in cells.items() if "." in cell}
    if (
        table.delimiter == ";"
        and pointed
        and all(map(_POINT_THOUSANDS.fullmatch, pointed.values()))
    ):
        row = min(pointed)
        raise Invalid(
            f"{table.where(row, column)}: the point in {quoted(pointed[row])} could mark decimals "
            "or thousands. Leave out thousands separators, or save the file with commas."
        )
    return [float(cells[row]) if row in cells else None for row in range(len(table.rows))]
