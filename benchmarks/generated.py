"""Graphs of any size and shape, whose words, vectors and edges all hint at a class."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import TextVector, text_hash
from sitgraph.workers.text_vectors import VECTOR_TYPE

_VOCABULARY, _TOPICAL_WORDS, _ALIKE_EDGES, _SIGNAL = 30_000, 0.1, 0.7, 0.08


@dataclass(frozen=True)
class Shape:
    """`hub_edges` more edges all end at one node."""

    nodes: int
    edges: int
    labels: int
    classes: int = 5
    words: int = 20
    hub_edges: int = 0

    def class_of(self, node: int) -> str:
        return f"topic {node % self.classes}"

    def write(self, folder: Path) -> None:
        """As nodes.csv and edges.csv. Words and degrees follow power laws."""
        rng = np.random.default_rng(0)
        words = np.array(
            [np.base_repr(46_656 + 7 * word, 36).lower() for word in range(_VOCABULARY)]
        )
        with (folder / "nodes.csv").open("w", newline="") as file:
            (writer := csv.writer(file)).writerow(("id", "text", "label"))
            for nodes in chunks(range(self.nodes), 1 + 100_000 // self.words):
                drawn = (_VOCABULARY ** rng.random((len(nodes), self.words))).astype(int) - 1
                topical = self._alike(drawn, np.array(nodes)[:, None], _VOCABULARY)
                drawn = np.where(rng.random(drawn.shape) < _TOPICAL_WORDS, topical, drawn)
                writer.writerows(
                    (f"n{node}", " ".join(text), self.class_of(node) if node < self.labels else "")
                    for node, text in zip(nodes, words[drawn].tolist(), strict=True)
                )
        sources = rng.integers(self.nodes, size=self.edges)
        # Shuffled, or the hubs would lie side by side in memory, as they do in no real graph.
        targets = rng.permutation(self.nodes)[
            (self.nodes * rng.random(self.edges) ** 3).astype(int)
        ]
        alike = self._alike(targets, sources, self.nodes)
        targets = np.where(rng.random(self.edges) < _ALIKE_EDGES, alike, targets)
        with (folder / "edges.csv").open("w") as file:
            file.write("source,target\n")
            file.writelines(
                map("n{},n{}\n".format, sources.tolist(), targets.tolist(), strict=True)
            )
            file.writelines(f"n{self.nodes - 1 - node},n0\n" for node in range(self.hub_edges))

    def _alike(self, numbers: np.ndarray, nodes: np.ndarray, limit: int) -> np.ndarray:
        """For each of `numbers`, a near one that is of the same class as its node."""
        return np.minimum(numbers - numbers % self.classes + nodes % self.classes, limit - 1)

    def supply_vectors(self, folder: Path, database: Database, encoder: str, width: int) -> None:
        """Store a vector for each text, as if that encoder had made it."""
        rng = np.random.default_rng(1)
        centres = _SIGNAL * rng.standard_normal((self.classes, width), np.float32)
        with (folder / "nodes.csv").open(newline="") as file, database.write() as session:
            nodes = {text_hash(row["text"]): at for at, row in enumerate(csv.DictReader(file))}
            for hashes in chunks(sorted(nodes)):
                vectors = rng.standard_normal((len(hashes), width), np.float32)
                vectors += centres[[nodes[key] % self.classes for key in hashes]]
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
                rows = (
                    {"text_hash": key, "text_encoder": encoder, "vector": vector.tobytes()}
                    for key, vector in zip(hashes, vectors.astype(VECTOR_TYPE), strict=True)
                )
                insert_rows(session, TextVector, rows)
