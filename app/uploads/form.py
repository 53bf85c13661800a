"""A form with CSV files, read as the same upload that JSON would give."""

import csv
import difflib
from collections.abc import Sequence
from typing import Any, cast

from starlette.datastructures import FormData, UploadFile

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.csv_table import CsvTable, column_name, read_csv
from sitgraph.app.labels.classes import folded
from sitgraph.app.uploads.csv_values import is_missing, looks_numeric, numbers
from sitgraph.app.uploads.upload import Upload, check, load_json
from sitgraph.app.validation import Location, json_path, storable
from sitgraph.app.web.bodies import gunzip

FIELDS = ("name", "classes", "descriptions", "config", "features", "nodes", "edges", "pairs")
_Files = dict[str, tuple[str, bytes]]
_NODE_COLUMNS = ("id", "text", "label", "created_at")
_PAIR_COLUMNS = ("source", "target", "label")


def read_form(form: FormData) -> Upload:
    if unknown := [field for field in form if field not in FIELDS]:
        raise Invalid(
            f"Unknown form field {quoted(unknown[0])}. The fields are {', '.join(FIELDS)}."
        )
    files = _files(form)
    nodes = _table(files, "nodes", ("id", "text"), "nodes")
    if nodes is None:
        raise Invalid("The form has no file `nodes`. Attach a CSV with the columns id and text.")
    edges = _table(files, "edges", ("source", "target"), "edges")
    pairs = _table(files, "pairs", _PAIR_COLUMNS, "edges")
    if pairs and not pairs.rows:
        raise Invalid(f"{pairs.name} has no rows. To learn links from the edges, leave it out.")
    classes = _names(form, "classes")
    data: dict[str, Any] = {
        "classes": classes,
        "nodes": _nodes(
            nodes, classes, [column_name(str(name)) for name in _names(form, "features")]
        ),
        "edges": _edges(edges) if edges else [],
        "pairs": [{name: row[name] for name in _PAIR_COLUMNS} for row in pairs.rows]
        if pairs
        else [],
    }
    if name := _text(form, "name"):
        data["name"] = name
    for field in ("descriptions", "config"):
        if text := _text(form, field):
            data[field] = load_json(text, f"The field `{field}`")

    def locate(location: Location) -> str:
        table = {"nodes": nodes, "edges": edges, "pairs": pairs}.get(str(location[0]))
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


def _files(form: FormData) -> _Files:
    """The name and the content of each, by its field."""
    files: _Files = {}
    for field in ("nodes", "edges", "pairs"):
        file = _single(form, field)
        if isinstance(file, str) and file:
            raise Invalid(
                f"The form field `{field}` must be a file. With curl, write {field}=@PATH."
            )
        if isinstance(file, UploadFile):
            name, content = storable(file.filename or field), file.file.read()
            if name.lower().endswith(".gz"):
                spent = sum(len(earlier) for _, earlier in files.values())
                content = gunzip(content, name[:200], "body_bytes", spent)
            if field != "edges" or content.strip():
                files[field] = name[:200], content
    return files


def _table(
    files: _Files, field: str, required: tuple[str, ...], limit_name: str
) -> CsvTable | None:
    return read_csv(*files[field], required, limit_name) if field in files else None


def _edges(table: CsvTable) -> list[dict[str, Any]]:
    _refuse_near_miss(table, "weight")
    weights = numbers(table, "weight") if "weight" in table.columns else [None] * len(table.rows)
    edges = cast(list[dict[str, Any]], table.rows)
    # In place, as there may be millions.
    for at, (row, weight) in enumerate(zip(edges, weights, strict=True)):
        edges[at] = {"source": row["source"], "target": row["target"], "weight": weight}
    return edges


def _refuse_near_miss(table: CsvTable, column: str) -> None:
    """An optional column that is misspelt would otherwise be passed over without a word."""
    near = difflib.get_close_matches(column, table.columns, n=1, cutoff=0.8)
    if near and column not in table.columns:
        raise Invalid(
            f"{table.name} has a column {quoted(near[0])} but none named {column}. Rename it to "
            f"{column}, or to something unlike that if it holds something else."
        )


def _refuse_totals(table: CsvTable) -> None:
    for row in table.rows[-1:]:
        if row["id"].casefold() in ("total", "totals", "grand total") and not row["text"]:
            raise Invalid(f"{table.where(-1)} looks like a row of totals, not a node. Remove it.")


def _nodes(table: CsvTable, classes: Sequence[Any], features: list[str]) -> list[dict[str, Any]]:
    """Other columns are metadata. Only those named become features, as many give the label away."""
    _refuse_near_miss(table, "label")
    _refuse_totals(table)
    feature_columns = {column: _feature_column(table, column) for column in features}
    others = [column for column in table.columns if column not in (*_NODE_COLUMNS, *features)]
    declared = {folded(str(name)) for name in classes}
    return [
        {
            "id": row["id"],
            "text": row["text"],
            "label": _label(table, number, declared),
            "created_at": None if is_missing(row.get("created_at", "")) else row["created_at"],
            "features": {column: values[number] for column, values in feature_columns.items()},
            "metadata": {column: row[column] for column in others if row[column]},
        }
        for number, row in enumerate(table.rows)
    ]


def _label(table: CsvTable, row: int, declared: set[str]) -> str | None:
    label = table.rows[row].get("label", "")
    if not label or not is_missing(label) or folded(label) in declared:
        return label or None
    if not declared:
        raise Invalid(
            f"{table.where(row, 'label')}: {quoted(label)} could be a class or mean no label. "
            "List the classes in the form field `classes`, or leave such cells empty."
        )
    return None


def _feature_column(table: CsvTable, column: str) -> Sequence[float | str | None]:
    """Numbers if half of the column looks like numbers, and otherwise categories."""
    if column not in table.columns or column in ("id", "text", "label"):
        raise Invalid(
            f"features: {quoted(column)} must be a column of {table.name} other than id, text "
            "and label."
        )
    if looks_numeric(table, column):
        return numbers(table, column)
    return [row[column] or None for row in table.rows]
