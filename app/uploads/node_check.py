"""Numbering an upload's nodes, and finding them again by their ids."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from sitgraph.app import limits
from sitgraph.app.errors import quoted
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.tables import text_hash
from sitgraph.app.uploads.cells import without_point
from sitgraph.app.uploads.content import Content, Rows, Where
from sitgraph.app.uploads.upload import Destination, Upload
from sitgraph.app.validation import storable


class NodeCheck:
    def __init__(self, content: Content, destination: Destination, upload: Upload) -> None:
        self._content, self._destination, self._upload = content, destination, upload
        self._numbers, self._report = upload.numbers, upload.report
        self._total = destination.node_count
        # By number. Hashes stand in for what would not fit in memory.
        self._places, self._contents, self._texts = array("q"), array("q"), array("q")
        # The first number of each batch, and what names its places.
        self._starts: list[int] = []
        self._wheres: list[Where] = []

    def add(self, rows: Rows[NodeCreate]) -> Rows[NodeCreate]:
        """Returns those that are no repeats. They have the latest numbers."""
        self._starts.append(len(self._numbers))
        self._wheres.append(rows.where)
        nodes, places = [], []
        for node, place in zip(rows.items, rows.places, strict=True):
            content = _fingerprint(node) if self._content.is_export else 0
            if node.id in self._numbers:
                self._note_repeat(node.id, content, rows.where, place)
                continue
            self._numbers[node.id] = len(self._numbers)
            self._places.append(place)
            self._contents.append(content)
            if node.text:
                self._texts.append(hash(node.text))
            nodes.append(node)
            places.append(place)
        self._report.nodes = len(self._numbers)
        known = self._stored([node.id for node in nodes])
        self._report.known_nodes += len(known)
        self._report.replaced_texts += sum(
            text_hash(storable(node.text)) != known[node.id]
            for node in nodes
            if node.text and node.id in known
        )
        self._total += len(nodes) - len(known)
        if self._total > self._destination.node_count:
            limits.check("nodes", self._total, "nodes", "The graph")
        return Rows(nodes, places, rows.where)

    def _note_repeat(self, node_id: str, content: int, where: Where, place: int) -> None:
        first = self._numbers[node_id]
        if self._content.is_export and self._contents[first] == content:
            self._report.duplicate_rows += 1
            return
        self._report.duplicate_ids += 1
        first_where = self._wheres[bisect_right(self._starts, first) - 1]
        self._content.findings.note(
            place,
            f"{where(place, 'id')}: duplicate id {quoted(node_id)}, first used at "
            f"{first_where(self._places[first])}. Give each node its own id.",
        )

    def count_texts(self) -> None:
        self._report.empty_texts = self._report.nodes - len(self._texts)
        self._report.duplicate_texts = len(self._texts) - len(np.unique(self._texts))

    def find(self, ids: Sequence[str]) -> list[int | None]:
        """Once all nodes are added: the number of each, or None."""
        found = list(map(self._numbers.get, ids))
        if None not in found:
            return found
        lacking = {node_id for node_id, number in zip(ids, found, strict=True) if number is None}
        spellings = {each for node_id in lacking for each in self._spellings(node_id)}
        for node_id in self._stored(
            [each for each in sorted(spellings) if each not in self._numbers]
        ):
            self._numbers[node_id] = len(self._numbers)
        return [self._only(node_id) for node_id in ids]

    def _spellings(self, node_id: str) -> set[str]:
        """How the nodes may have the id that another file names."""
        if not self._content.is_export:
            return {node_id}
        whole, prefixes = without_point(node_id), ("", *self._content.id_prefixes)
        return {node_id, *(prefix + whole for prefix in prefixes)}

    def _only(self, node_id: str) -> int | None:
        if node_id in self._numbers:
            return self._numbers[node_id]
        fitting = [each for each in self._spellings(node_id) if each in self._numbers]
        return self._numbers[fitting[0]] if len(fitting) == 1 else None

    def _stored(self, ids: list[str]) -> dict[str, bytes]:
        if not (find := self._destination.find) or not ids:
            return {}
        return find([node_id for node_id in ids if storable(node_id) == node_id])


def _fingerprint(node: NodeCreate) -> int:
    """The same for two rows with the same cells, in whatever order their files have the columns."""
    objects: tuple[dict[str, Any] | None, ...]
    objects = (node.features, node.metadata, node.groups, node.parents)
    spelt = [repr(sorted(each.items())) if each else None for each in objects]
    return hash((node.text, node.label, node.created_at, *spelt))
