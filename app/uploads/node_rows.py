"""A table's rows as the nodes that JSON would give."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeGuard

from pydantic import ValidationError

from sitgraph.app.files.conventions import DISPLAY_NAME
from sitgraph.app.files.records import WHOLE_OBJECTS
from sitgraph.app.files.table import Batch
from sitgraph.app.graphs.content import HASHTAG, MENTION, URL, NodeCreate
from sitgraph.app.uploads import cells, names
from sitgraph.app.uploads.content import Rows
from sitgraph.app.uploads.display_names import LabelTally
from sitgraph.app.uploads.label_rows import count_ties, expert_labels
from sitgraph.app.uploads.made_ids import MadeIds
from sitgraph.app.uploads.nested_cells import from_json
from sitgraph.app.uploads.node_roles import NodeRoles
from sitgraph.app.uploads.presets import Row
from sitgraph.app.uploads.roles import ROW_NUMBERS
from sitgraph.app.validation import describe

_IN_TEXTS = HASHTAG, URL, MENTION

_TOTALS = ("total", "totals", "grand total")


def numeric_features(tables: Sequence[NodeRoles]) -> set[str]:
    """The feature columns of which half the cells look like numbers. Others are categories."""
    margins = dict.fromkeys(tables[0].chosen.get("features", ()), 0) if tables else {}
    for roles in tables if margins else ():
        for batch in roles.batches("nodes"):
            for column in margins.keys() & batch.cells.keys():
                filled = [cell for cell in batch.cells[column] if not cells.is_missing(cell)]
                margins[column] += 2 * sum(map(cells.looks_numeric, filled)) - len(filled)
    return {column for column, margin in margins.items() if margin >= 0}


def _is_vector(cell: Any) -> TypeGuard[list[float]]:
    return isinstance(cell, list) and all(type(item) in (int, float) for item in cell)


def _is_total(node: NodeCreate) -> bool:
    return node.id.casefold() in _TOTALS and not node.text


class NodeReader:
    def __init__(
        self, roles: NodeRoles, numeric: Collection[str], is_class: Callable[[str], bool] | None
    ) -> None:
        self._roles, self._chosen, self._is_class = roles, roles.chosen, is_class
        self._joining = roles.joining
        self._used = roles.spoken_for
        # A row keeps its id when it comes again with a label.
        self._made_ids = MadeIds(ignored={*ROW_NUMBERS, *self._chosen["label"]})
        self._numbers = {column: cells.Numbers(roles.table.delimiter) for column in numeric}
        # The one that is being read, which a ValueError is about.
        self._column: str | None = None

    def rows(self) -> Iterator[Rows[NodeCreate]]:
        roles, last = self._roles, None
        labels = LabelTally(roles, has_classes=self._is_class is not None)
        for batch in roles.batches("nodes"):
            labels.add(batch)
            count_ties(batch, self._chosen["label"], roles.findings)
            rows = self._nodes(expert_labels(batch, roles.table.name, self._chosen["label"]))
            last = (rows.places[-1], rows.items[-1]) if rows.items else last
            yield rows
        roles.review()
        roles.check_label_column()
        if doubt := labels.doubt():
            roles.findings.problem(doubt)
        if roles.table.is_spreadsheet and last and _is_total(last[1]):
            roles.findings.problem(
                f"{self._where(last[0])} looks like a row of totals, not a node. Remove it."
            )
        for column, numbers in self._numbers.items():
            if doubt := numbers.doubt():
                roles.findings.problem(f"{roles.table.name}, column {column}: {doubt}")

    def _where(self, place: int, *location: object) -> str:
        """`location` is a path into a node."""
        field, *rest = location or (None,)
        columns = [column for *target, column in self._joining if target == [field, *rest[:1]]]
        columns = columns or self._chosen.get(str(field)) or []
        if field in ("features", "metadata") and rest and rest[0] in self._roles.columns:
            columns = [str(rest[0])]
        return self._roles.table.where(place, columns[0] if columns else field)

    def _nodes(self, batch: Batch) -> Rows[NodeCreate]:
        nodes, places, findings = [], [], self._roles.findings
        for place, *values in zip(batch.places, *batch.cells.values(), strict=True):
            cells_of_row = zip(batch.cells, values, strict=True)
            row = {column: cell for column, cell in cells_of_row if cell is not None and cell != ""}
            try:
                nodes.append(NodeCreate.model_validate(self._node(row)))
                places.append(place)
            except ValidationError as error:
                findings.note(place, self._described(error, place))
            except ValueError as error:
                findings.note(place, f"{self._roles.table.where(place, self._column)}: {error}")
        return Rows(nodes, places, self._where)

    def _described(self, error: ValidationError, place: int) -> str:
        return describe(error.errors(include_url=False), lambda at: self._where(place, *at))

    def _cell(self, row: Row, column: str) -> Any:
        self._column = column
        return row.get(column)

    def _id(self, row: Row) -> str:
        if columns := self._chosen["id"]:
            return cells.identifier(self._cell(row, columns[0]))
        return self._made_ids.next_for(row)

    def _node(self, row: Row) -> dict[str, Any]:
        """It leaves out what is empty, so that an upsert keeps what is stored."""
        chosen, self._column = self._chosen, None
        if self._roles.preset:
            self._roles.preset.repair(row)
        parts = [cells.text(self._cell(row, column)) for column in chosen["text"]]
        node: dict[str, Any] = {
            "id": self._id(row),
            "text": "\n\n".join(filter(None, parts)),
        }
        for column in chosen["label"]:
            if column == DISPLAY_NAME and row.get(column) == node["id"]:
                continue
            if column in row and (label := cells.label(self._cell(row, column), self._is_class)):
                node["label"] = label
        for column in chosen["created_at"]:
            if not cells.is_missing(row.get(column)):
                node["created_at"] = cells.moment(row[column])
        others = {column: cell for column, cell in row.items() if column not in self._used}
        for field in WHOLE_OBJECTS:
            value = from_json(self._cell(row, field)) if field in others else None
            if field == "features" and _is_vector(others.get(field)):
                value = {str(at): number for at, number in enumerate(others[field])}
            if isinstance(value, dict):
                node[field] = dict(value)
                del others[field]
        if others:
            kept = node.setdefault("metadata", {})
            kept |= {f"column.{name}" if name in kept else name: others[name] for name in others}
        self._add_features(node, row)
        self._add_joins(node, row)
        return node

    def _add_features(self, node: dict[str, Any], row: Row) -> None:
        for column in self._chosen.get("features", ()):
            if _is_vector(cell := self._cell(row, column)):
                numbers = {f"{column}.{at}": number for at, number in enumerate(cell)}
                node.setdefault("features", {}).update(numbers)
                continue
            value = self._numbers[column](cell) if column in self._numbers else cell
            if value is not None:
                node.setdefault("features", {})[column] = value

    def _add_joins(self, node: dict[str, Any], row: Row) -> None:
        for field, kind, column in self._joining:
            if (cell := self._cell(row, column)) is None:
                continue
            if kind in _IN_TEXTS and column in self._chosen["text"]:
                found = names.in_text(kind, cells.text(cell))
            else:
                found = names.in_cell(kind, cell)
            if "." not in node["id"]:
                found = list(map(cells.without_point, found))
            if found:
                earlier = node.setdefault(field, {}).get(kind, [])
                node[field][kind] = [*(earlier if isinstance(earlier, list) else [earlier]), *found]
