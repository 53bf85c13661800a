"""A fully labelled graph, with most labels held back to measure against."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sitgraph.app.errors import Invalid
from sitgraph.app.files.opening import open_file

SHIPPED = Path(__file__).parent / "data"


def read_rows(path: Path, *columns: str) -> list[dict[str, str]]:
    with path.open("rb") as file:
        has_columns = set(columns).issubset
        table = open_file(file, path.name, is_header=has_columns).rows
        if not has_columns(table.columns):
            raise Invalid(f"{path.name} needs a header with the columns {' and '.join(columns)}.")
        return [
            dict(zip(batch.cells, row, strict=True))
            for batch in table.batches()
            for row in zip(*batch.cells.values(), strict=True)
        ]


@dataclass(frozen=True)
class Dataset:
    name: str
    nodes: list[dict[str, str]]
    edges: list[dict[str, str]]

    @classmethod
    def read(cls, folder: Path, *, labelled: bool = True) -> Dataset:
        nodes = read_rows(folder / "nodes.csv", "id", "text", *["label"] * labelled)
        path = folder / "edges.csv"
        edges = read_rows(path, "source", "target") if path.exists() else []
        return cls(folder.resolve().name or "graph", nodes, edges)

    @property
    def truth(self) -> dict[str, str]:
        return {node["id"]: node["label"] for node in self.nodes if node.get("label")}

    def sample(self, min_per_class: int, seed: int) -> list[str]:
        """`min_per_class` random nodes of each class, and then any, up to 1% of the graph."""
        truth = self.truth
        order = random.Random(seed).sample(list(truth), len(truth))
        chosen = [
            node
            for name in sorted(set(truth.values()))
            for node in [node for node in order if truth[node] == name][:min_per_class]
        ]
        size = max(len(chosen), round(len(self.nodes) / 100))
        if size >= len(truth) or len(set(truth.values())) < 2:
            raise Invalid(
                f"nodes.csv needs two classes, with more than {min_per_class} labels each."
            )
        return list(dict.fromkeys(chosen + order))[:size]

    def upload(self, labelled: Collection[str], config: Mapping[str, Any]) -> dict[str, Any]:
        """The body for POST /graphs. No other column goes in, as many give the label away."""
        truth = self.truth
        shown = {node: truth[node] for node in labelled}
        return {
            "name": self.name,
            "config": config,
            "nodes": [
                {"id": node["id"], "text": node["text"], "label": shown.get(node["id"])}
                for node in self.nodes
            ],
            "edges": [
                {
                    "source": edge["source"],
                    "target": edge["target"],
                    "weight": edge.get("weight") or None,
                }
                for edge in self.edges
            ],
        }

    def accuracy(self, predictions: Mapping[str, Mapping[str, Any]]) -> float:
        """Over the nodes whose labels the service never saw."""
        hits = [
            predictions[node]["label"] == label
            for node, label in self.truth.items()
            if predictions[node]["source"] != "expert"
        ]
        return sum(hits) / len(hits)
