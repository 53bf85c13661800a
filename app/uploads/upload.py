"""A graph as uploaded, checked as a whole before anything is stored."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, Malformed, quoted
from sitgraph.app.labels.classes import Classes
from sitgraph.app.links import pairs
from sitgraph.app.rounds.config import check_config
from sitgraph.app.tables import text_hash
from sitgraph.app.uploads.schemas import GraphCreate
from sitgraph.app.validation import Locator, json_path, parse
from sitgraph.app.web.json_limits import check_json
from sitgraph_core.config import Config
from sitgraph_core.links.pairs import CLASSES


@dataclass(frozen=True)
class Upload:
    """Nodes and edges are rows of their tables, but for the graph's key."""

    name: str
    classes: list[str]
    descriptions: dict[str, str]
    config: Config
    nodes: list[dict[str, Any]]
    edges: list[dict[str, Any]]
    class_by_subject: dict[int, int]
    drawn: dict[int, int] = field(default_factory=dict)

    @property
    def summary(self) -> dict[str, Any]:
        sizes = {"nodes": self.nodes, "edges": self.edges, "labels": self.class_by_subject}
        return {"name": self.name} | {name: len(rows) for name, rows in sizes.items()}


def load_json(text: str | bytes, name: str, *, is_upload: bool = False) -> Any:
    try:
        check_json(text, name, is_upload=is_upload)
        return json.loads(text)
    except ValueError as error:
        raise Malformed(f"{name} is not valid JSON: {error}.") from None


def check(data: Any, locate: Locator = json_path) -> Upload:
    """`locate` says where in the user's own file or body a field came from."""
    graph = parse(GraphCreate, data, locate)
    numbers: dict[str, int] = {}
    for number, node in enumerate(graph.nodes):
        if (first := numbers.setdefault(node.id, number)) != number:
            raise Invalid(
                f"{locate(('nodes', number, 'id'))}: duplicate id {quoted(node.id)}, first used at "
                f"{locate(('nodes', first))}. Give each node its own id."
            )
    # Each becomes its row in place.
    edges = cast(list[dict[str, Any]], graph.edges or [])
    for number, edge in enumerate(edges):
        for end in ("source", "target"):
            if edge[end] not in numbers:
                raise Invalid(
                    f"{locate(('edges', number, end))}: there is no node {quoted(edge[end])}. "
                    "Add the node or remove the edge."
                )
            edge[end] = numbers[edge[end]]
        edge.update(number=number, weight=1.0 if edge.get("weight") is None else edge["weight"])

    nodes = [
        {
            "number": number,
            "id": node.id,
            "text": node.text,
            "text_hash": text_hash(node.text),
            "features": node.features or None,
            "metadata": node.metadata or None,
            "created_at": node.created_at,
        }
        for number, node in enumerate(graph.nodes)
    ]
    config = check_config(graph.config or Config())
    limits.check("rounds", config.rounds, "rounds", "config.rounds")
    unlabelled = Upload(graph.name, [], {}, config, nodes, edges, {})
    if config.task == "link":
        return _with_pairs(unlabelled, graph, numbers, locate)
    return _with_node_labels(unlabelled, graph, locate)


def _with_node_labels(upload: Upload, graph: GraphCreate, locate: Locator) -> Upload:
    if graph.pairs:
        raise Invalid(f"{locate(('pairs',))}: labelled pairs need config.task `link`.")
    if graph.classes and len(graph.classes) < 2:
        raise Invalid(f"classes: {quoted(graph.classes[0])} is only one class. List at least two.")
    labels = {number: node.label for number, node in enumerate(graph.nodes) if node.label}
    classes = Classes(graph.classes) if graph.classes else Classes([]).extended(labels.values())
    class_by_node = {
        number: classes.number(label, locate(("nodes", number, "label")))
        for number, label in labels.items()
    }
    descriptions = classes.described(graph.descriptions or {})
    return replace(
        upload, classes=classes.names, descriptions=descriptions, class_by_subject=class_by_node
    )


def _with_pairs(
    upload: Upload, graph: GraphCreate, numbers: dict[str, int], locate: Locator
) -> Upload:
    """Nodes' labels teach nothing here. So that none is lost, they become metadata."""
    for row, node in zip(upload.nodes, graph.nodes, strict=True):
        if node.label and "label" in (node.metadata or {}):
            raise Invalid(
                f"{locate(('nodes', row['number'], 'label'))}: for links this is kept as the "
                "metadata `label`, which the node has already. Remove one."
            )
        if node.label:
            row["metadata"] = (node.metadata or {}) | {"label": node.label}
    labels = pairs.classes_by_code(graph.pairs or [], numbers, "pairs", locate)
    config, drawn = pairs.draw(
        np.array(
            [(e["source"], e["target"]) for e in upload.edges if e["weight"] > 0], np.int64
        ).reshape(-1, 2),
        len(numbers),
        upload.config,
        labels,
    )
    return replace(upload, classes=CLASSES, config=config, class_by_subject=labels, drawn=drawn)
