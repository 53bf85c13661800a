"""A form with CSV files, read as the same upload that JSON would give."""

import csv
import math
import re
from collections.abc import Sequence
from typing import Any

from starlette.datastructures import FormData, UploadFile

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.csv_table import CsvTable, column_name, read_csv
from sitgraph.app.graphs.upload import Upload, check, load_json
from sitgraph.app.labels.classes import folded
from sitgraph.app.validation import Location, json_path, storable

FIELDS = ("name", "classes", "config", "features", "nodes", "edges")
_NODE_COLUMNS = ("id", "text", "label", "created_at")
# What R, pandas, spreadsheets and databases write for "no value".
_MISSING = {
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
    "\\N",
    "?",
    "-",
}
_LOOKS_NUMERIC = re.compile(r"[-+−$€£(]*\d[\d.,' \u00a0\u202f]*([eE][-+]?\d+)?[%$€£)]?|[-+]?\.\d+")


def read_form(form: FormData) -> Upload:
    if unknown := [field for field in form if field not in FIELDS]:
        raise Invalid(
            f"Unknown form field {quoted(unknown[0])}. The fields are {', '.join(FIELDS)}."
        )
    nodes = _table(form, "nodes", ("id", "text"))
    if nodes is None:
        raise Invalid("The form has no file `nodes`. Attach a CSV with the columns id and text.")
    edges = _table(form, "edges", ("source", "target"))
    classes = _names(form, "classes")
    data: dict[str, Any] = {
        "classes": classes,
        "nodes": _nodes(
            nodes, classes, [column_name(str(name)) for name in _names(form, "features")]
        ),
        "edges": [_edge(row) for row in edges.rows] if edges else [],
    }
    if name := _text(form, "name"):
        data["name"] = name
    if config := _text(form, "config"):
        data["config"] = load_json(config, "The field `config`")

    def locate(location: Location) -> str:
        table = {"nodes": nodes, "edges": edges}.get(str(location[0]))
        if table and len(location) > 1:
            return table.where(int(location[1]), *location[2:3])
        return table.name if table else json_path(location)

    return check(data, locate)


def _single(form: FormData, field: str) -> UploadFile | str | None:
    if len(form.getlist(field)) > 1:
        raise Invalid(f"The form has `{field}` more than once. Send one.")
    return form.get(field)


def _text(form: FormData, field: str) -> str | None:
    value = _single(form, field)
    if isinstance(value, UploadFile):
        raise Invalid(f"The form field `{field}` must be text, not a file.")
    return value


def _names(form: FormData, field: str) -> list[Any]:
    """A JSON list, or names with commas between them."""
    text = (_text(form, field) or "").strip()
    if text.startswith("["):
        return load_json(text, f"The field `{field}`")
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]


def _table(form: FormData, field: str, required: tuple[str, ...]) -> CsvTable | None:
    file = _single(form, field)
    if isinstance(file, str) and file:
        raise Invalid(f"The form field `{field}` must be a file. With curl, write {field}=@PATH.")
    if not isinstance(file, UploadFile):
        return None
    content = file.file.read()
    if field == "edges" and not content.strip():
        return None
    return read_csv(storable(file.filename or field)[:200], content, required)


def _edge(row: dict[str, str]) -> dict[str, Any]:
    return {"source": row["source"], "target": row["target"], "weight": row.get("weight") or None}


def _nodes(table: CsvTable, classes: Sequence[Any], features: list[str]) -> list[dict[str, Any]]:
    """Other columns are metadata. Only those named become features, as many give the label away."""
    feature_columns = {column: _feature_column(table, column) for column in features}
    others = [column for column in table.columns if column not in (*_NODE_COLUMNS, *features)]
    declared = {folded(str(name)) for name in classes}
    return [
        {
            "id": row["id"],
            "text": row["text"],
            "label": _label(table, number, declared),
            "created_at": row.get("created_at") or None,
            "features": {column: values[number] for column, values in feature_columns.items()},
            "metadata": {column: row[column] for column in others if row[column]},
        }
        for number, row in enumerate(table.rows)
    ]


def _label(table: CsvTable, row: int, declared: set[str]) -> str | None:
    label = table.rows[row].get("label")
    if label not in _MISSING or folded(label) in declared:
        return label or None
    if not declared:
        raise Invalid(
            f"{table.where(row, 'label')}: {quoted(label)} could be a class or mean no label. "
            "List the classes in the form field `classes`, or leave such cells empty."
        )
    return None


def _feature_column(table: CsvTable, column: str) -> Sequence[float | str | None]:
    """Numbers if most of the column looks like numbers, and otherwise categories."""
    if column not in table.columns or column in ("id", "text", "label"):
        raise Invalid(
            f"features: {quoted(column)} must be a column of {table.name} other than id, text "
            "and label."
        )
    cells = [row[column] or None for row in table.rows]
    filled = [cell for cell in cells if cell and cell not in _MISSING]
    if 2 * sum(bool(_LOOKS_NUMERIC.fullmatch(cell)) for cell in filled) <= len(filled):
        return cells
    return [
        None if not cell or cell in _MISSING else _number(cell, table, row, column)
        for row, cell in enumerate(cells)
    ]


def _number(cell: str, table: CsvTable, row: int, column: str) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise Invalid(
        f"{table.where(row, column)}: {quoted(cell)} is not a plain number, as the rest of its "
        "column is. Write it like 1234.5, or leave it empty."
    )
