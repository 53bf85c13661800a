"""Checking an upload's labels, of nodes or of pairs, and settling its classes."""

import sys
import unicodedata
from collections import Counter
from typing import Any

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.labels.classes import Classes, folded
from sitgraph.app.links import pairs
from sitgraph.app.links.schemas import LabelledPair
from sitgraph.app.uploads.content import Findings, Rows
from sitgraph.app.uploads.node_check import NodeCheck
from sitgraph.app.uploads.upload import Destination, Upload
from sitgraph.app.validation import Location
from sitgraph_core.links.pairs import CLASSES


class LabelCheck:
    def __init__(
        self, findings: Findings, destination: Destination, nodes: NodeCheck, upload: Upload
    ) -> None:
        self._findings, self._nodes, self._upload = findings, nodes, upload
        self._is_link, self._is_new = destination.config.task == "link", destination.is_new
        self._classes = Classes(CLASSES if self._is_link else destination.classes)
        self._is_closed = len(destination.classes) > 1 and not self._is_link
        self.is_class = self._classes.__contains__ if self._is_closed else None
        self._labels: dict[int, str] = {}
        # By spelling, so that a wrong one is one problem however often it comes.
        self._is_allowed: dict[str, bool] = {}

    def add_nodes(self, rows: Rows[NodeCreate]) -> None:
        for node, place in zip(rows.items, rows.places, strict=True):
            if node.label and self._is_link:
                self._keep_as_metadata(node, rows.where(place, "label"), place)
            elif node.label and self._allows(node.label, rows, place):
                self._labels[self._upload.numbers[node.id]] = sys.intern(node.label)

    def _keep_as_metadata(self, node: NodeCreate, where: str, place: int) -> None:
        """For links, nodes' labels teach nothing. So that none is lost, they become metadata."""
        if not self._is_new:
            problem = "the task is `link`, so nodes take no label. Remove it."
        elif "label" in (node.metadata or {}):
            problem = (
                "for links this is kept as the metadata `label`, which the node has already. "
                "Remove one."
            )
        else:
            node.metadata = (node.metadata or {}) | {"label": node.label}
            return
        self._findings.note(place, f"{where}: {problem}")

    def _allows(self, label: str, rows: Rows[Any], place: int) -> bool:
        if self._is_closed and label not in self._is_allowed:
            self._is_allowed[label] = label in self._classes
            try:
                self._classes.number(label, rows.where(place, "label"))
            except Invalid as problem:
                self._findings.note(place, str(problem))
        return self._is_allowed.get(label, True)

    def add_labels(self, rows: Rows[tuple[str, str]]) -> None:
        if self._is_link:
            raise Invalid("labels: the task is `link`, so nodes take no label. Send `pairs`.")
        numbers = self._nodes.find([node_id for node_id, _ in rows.items])
        for (node_id, label), number, place in zip(rows.items, numbers, rows.places, strict=True):
            if number is None:
                self._findings.note(
                    place,
                    f"{rows.where(place, 'node')}: there is no node {quoted(node_id)}. "
                    "Add the node or remove the label.",
                )
            elif number not in self._labels and self._allows(label, rows, place):
                self._labels[number] = sys.intern(label)
                self._upload.labelled_apart.append(number)
            elif folded(earlier := self._labels.get(number, label)) != folded(label):
                self._findings.note(
                    place,
                    f"{rows.where(place, 'label')}: node {quoted(node_id)} has the label "
                    f"{quoted(earlier)} already. Keep one.",
                )

    def add_pairs(self, rows: Rows[tuple[str, str, str]]) -> None:
        if not self._is_link:
            raise Invalid(f"{rows.where(rows.places[0])}: labelled pairs need config.task `link`.")

        def locate(location: Location) -> str:
            return rows.where(rows.places[int(location[1])], *location[2:])

        given = [
            LabelledPair.model_construct(source=source, target=target, label=label)
            for source, target, label in rows.items
        ]
        numbers, found = self._upload.numbers, self._upload.class_by_subject
        classes = pairs.classes_by_code(given, numbers, "pairs", locate)
        for row, code in enumerate(pairs.codes_of(given, numbers, "pairs")):
            if found.setdefault(code, classes[code]) != classes[code]:
                raise Invalid(f"{locate(('pairs', row))}: {pairs.LABELLED_TWICE}")

    def finish(self, descriptions: dict[str, str]) -> None:
        upload, classes = self._upload, self._classes.extended(self._labels.values())
        upload.classes = classes.names
        if not self._is_closed:
            self._note_lookalikes(classes.names)
        if not self._is_link:
            numbers = {label: classes.number(label, "") for label in set(self._labels.values())}
            upload.class_by_subject = {node: numbers[label] for node, label in self._labels.items()}
            upload.descriptions = classes.described(descriptions)
        counts = Counter(upload.class_by_subject.values())
        upload.report.classes = {name: counts[number] for number, name in enumerate(classes.names)}
        if self._is_link and self._is_new:
            upload.config, upload.drawn = pairs.draw(
                upload.ends(), upload.report.nodes, upload.config, upload.class_by_subject
            )

    def _note_lookalikes(self, names: list[str]) -> None:
        """A slip of the keyboard would otherwise split a class in two."""
        seen: dict[str, str] = {}
        for name in names:
            plain = folded(unicodedata.normalize("NFKC", name)).rstrip(".,;")
            if (first := seen.setdefault(plain, name)) != name:
                self._findings.problem(
                    f"The labels {quoted(first)} and {quoted(name)} could be one class or two. "
                    "Spell them alike, or give the graph both as its classes."
                )
