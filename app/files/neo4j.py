"""The headers of Neo4j's admin import, such as `postId:ID(Post)`, and of APOC's exports."""

import re
from collections.abc import Sequence

from sitgraph.app.files.table import Batch, Contents, Table, View, column_name

_FIELD = re.compile(
    r"(?P<name>[^{(]*):(?P<type>\w+)(?P<list>\[\])?(\((?P<group>[^)]*)\))?(\{.*\})?"
)
_IDS = {"id": "id", "start_id": "source", "end_id": "target"}
_ROLES = _IDS | {"label": "node_type", "type": "kind", "ignore": ""}
_APOC = {"_id": "id", "_labels": "node_type", "_start": "source", "_end": "target", "_type": "kind"}
_ENDS = ("source", "target", "kind")
_OF_EDGE = "edge."


def plain_names(cells: Sequence[str]) -> list[str]:
    """A column's name for each cell of any header. That of one to leave out is empty."""
    names = list(map(column_name, cells))
    if _is_apoc(names):
        roles = [_APOC.get(name) for name in names]
        if "_id" in names and "_start" in names:
            at = names.index("_start")
            names[at:] = [name and _OF_EDGE + name for name in names[at:]]
    elif fields := _fields(cells):
        roles = [field and _ROLES.get(field["type"].lower()) for field in fields]
        names = [
            column_name(field["name"]) if field else name
            for field, name in zip(fields, names, strict=True)
        ]
    else:
        return names
    return [
        role if role is not None else f"property.{name}" if name and name in roles else name
        for role, name in zip(roles, names, strict=True)
    ]


def is_import_header(cells: Sequence[str]) -> bool:
    return bool(_fields(cells))


def contents(table: Table, header: Sequence[str]) -> Contents:
    if _is_apoc(list(map(column_name, header))):
        return _split(table) if {"id", "source"} <= set(table.columns) else Contents(table)
    named = zip(plain_names(header), _fields(header), strict=False)
    fields = {name: field for name, field in named if name and field}
    if lists := [name for name, field in fields.items() if field["list"]]:

        def split_lists(batch: Batch) -> Batch:
            for name in lists:
                batch.cells[name] = [
                    str(cell).split(";") if cell else None for cell in batch.cells[name]
                ]
            return batch

        table = View(table, table.columns, split_lists)
    table.id_groups = {name: field["group"] for name, field in fields.items() if field["group"]}
    return Contents(table)


def with_groups_in_ids(table: Table) -> Table:
    """`7` in the group Post becomes `Post:7`."""

    def change(batch: Batch) -> Batch:
        for name, group in table.id_groups.items():
            batch.cells[name] = [
                cell if cell in ("", None) else f"{group}:{cell}" for cell in batch.cells[name]
            ]
        return batch

    return View(table, table.columns, change)


def _is_apoc(names: Sequence[str]) -> bool:
    return {"_id", "_labels"} <= set(names) or {"_start", "_end"} <= set(names)


def _fields(cells: Sequence[str]) -> list[re.Match[str] | None]:
    """None at all unless there is a field of ids: any other header may have a colon too."""
    fields = [_FIELD.fullmatch(cell.strip()) for cell in cells]
    ids = (field for field in fields if field and field["type"].lower() in _IDS)
    return fields if any(field["type"].isupper() or not field["name"] for field in ids) else []


def _split(table: Table) -> Contents:
    """APOC writes nodes and edges to one file, each with the other's columns empty."""

    def part(names: dict[str, str], key: str) -> Table:
        def change(batch: Batch) -> Batch:
            rows = [row for row, cell in enumerate(batch.cells[key]) if cell not in ("", None)]
            cells = {new: [batch.cells[old][row] for row in rows] for old, new in names.items()}
            return Batch(dict(cells), [batch.places[row] for row in rows])

        return View(table, list(names.values()), change)

    of_edges = {
        name: name.removeprefix(_OF_EDGE)
        for name in table.columns
        if name in _ENDS or (name.startswith(_OF_EDGE) and name[len(_OF_EDGE) :] not in _ENDS)
    }
    of_nodes = {
        name: name for name in table.columns if name not in _ENDS and not name.startswith(_OF_EDGE)
    }
    return Contents(part(of_nodes, "id"), part(of_edges, "source"), directed=True)
