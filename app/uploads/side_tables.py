"""The tables beside the nodes: edges, engagements, labels and pairs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from sitgraph.app.errors import Invalid
from sitgraph.app.files.table import Batch, Table
from sitgraph.app.uploads import cells
from sitgraph.app.uploads.content import EdgeRow, Findings, Rows
from sitgraph.app.uploads.label_rows import count_ties, expert_labels
from sitgraph.app.uploads.roles import USUAL, Roles, columns_named, refuse
from sitgraph.app.uploads.schemas import FileOptions

# By the form's field: the roles, under the names that their cells have as JSON.
_ROLES = {
    "edges": {"source": "source", "target": "target", "weight": "weight", "kind": "kind"},
    "engagements": {"user": "engagements_user", "node": "engagements_post"},
    "labels": {"node": "labels_id", "label": "labels_label"},
    "pairs": {"source": "source", "target": "target", "label": "labels_label"},
}
_LIKELY = {"kind": ("type", "relation", "relationship", "edge_type"), "weight": ("value", "count")}


def is_side_header(field: str, options: FileOptions, cells: list[str]) -> bool:
    required = (role for role in _ROLES[field].values() if role in USUAL)
    return all(
        not set(cells).isdisjoint([*(columns_named(getattr(options, role)) or ()), *USUAL[role]])
        for role in required
    )


class SideTable(Roles):
    def __init__(self, field: str, table: Table, options: FileOptions, findings: Findings) -> None:
        super().__init__(field, table, findings)
        self.field, self._roles = field, _ROLES[field]
        # Pairs have columns of their own, whatever those of the edges are called.
        self._named = {
            role: None if field == "pairs" else columns_named(getattr(options, role))
            for role in self._roles.values()
        }
        # Labels for the same posts are likely to name them in the same way.
        for role, like in (("labels_id", options.id), ("labels_label", options.label)):
            same = columns_named(like) or []
            if field == "labels" and not self._named[role] and set(same) & set(self.columns):
                self._named[role] = same

    def choose(self) -> None:
        unsettled = []
        for role, named in self._named.items():
            if role in USUAL:
                unsettled.append(self.require(role, named))
            else:
                self.give(role, [role] if named is None else named)
        if self.field == "edges":
            self.suggest(_LIKELY)
        refuse(unsettled)
        if len({self.chosen[role][0] for role in self._named if role in USUAL}) < len(unsettled):
            raise Invalid(f"{self.table.name}: one column is named for two roles. Name another.")
        if self.field == "edges" and self._named["weight"] is None:
            self.refuse_near_miss("weight")

    def check_named(self) -> None:
        for role, named in self._named.items():
            if named and named[0] not in self.columns:
                raise Invalid(self.lacks(role, named[0]))

    def edges(self) -> Iterator[Rows[EdgeRow]]:
        numbers = cells.Numbers(self.table.delimiter)

        def weight(cell: Any) -> float | None:
            if (number := numbers(cell)) is not None and number < 0:
                raise ValueError("must be at least 0.")
            return number

        ends = {"source": cells.identifier, "target": cells.identifier}
        kind = partial(cells.kind, is_spreadsheet=self.table.is_spreadsheet)
        yield from self._rows(ends | {"weight": weight, "kind": kind})
        if doubt := numbers.doubt():
            self.findings.problem(f"{self.table.name}, column {self.chosen['weight'][0]}: {doubt}")

    def engagements(self) -> Iterator[Rows[tuple[str, str]]]:
        return self._rows({"user": cells.user, "node": cells.identifier}, "user")

    def labels(self, is_class: Callable[[str], bool] | None) -> Iterator[Rows[tuple[str, str]]]:
        readers = {"node": cells.identifier, "label": partial(cells.label, is_class=is_class)}
        return self._rows(readers, "label")

    def pairs(self) -> Iterator[Rows[tuple[str, str, str]]]:
        readers = {"source": cells.identifier, "target": cells.identifier, "label": cells.text}
        yield from self._rows(readers)
        if not self.size:
            raise Invalid(
                f"{self.table.name} has no rows. To learn links from the edges, leave it out."
            )

    def _where(self, place: int, field: str | None = None) -> str:
        columns = self.chosen[self._roles[field]] if field else []
        return self.table.where(place, columns[0] if columns else None)

    def _rows(self, readers: Mapping[str, Any], needed: str | None = None) -> Iterator[Rows[Any]]:
        """Tuples in the order of `readers`. A row whose `needed` field is empty says nothing."""
        for batch in self.batches("edges"):
            if "label" in readers:
                count_ties(batch, self.chosen["labels_label"], self.findings)
                batch = expert_labels(batch, self.table.name, self.chosen["labels_label"])
            left_out: set[int] = set()
            columns = {name: self._read(batch, name, readers[name], left_out) for name in readers}
            if needed:
                left_out |= {at for at, value in enumerate(columns[needed]) if value is None}
            items, places = list(zip(*columns.values(), strict=True)), batch.places
            if left_out:
                kept = [at for at in range(len(items)) if at not in left_out]
                items, places = [items[at] for at in kept], [places[at] for at in kept]
            yield Rows(items, places, self._where)
        self.check_named()

    def _read(
        self, batch: Batch, field: str, read: Callable[[Any], Any], left_out: set[int]
    ) -> list[Any]:
        column = next(iter(self.chosen[self._roles[field]]), None)
        if column not in batch.cells:
            return [read(None)] * len(batch.places)
        with suppress(ValueError):
            return list(map(read, batch.cells[column]))
        values: list[Any] = []
        for cell in batch.cells[column]:
            try:
                values.append(read(cell))
            except ValueError as error:
                place = batch.places[len(values)]
                self.findings.note(place, f"{self.table.where(place, column)}: {error}")
                left_out.add(len(values))
                values.append(None)
        return values
