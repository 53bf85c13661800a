"""The graph encoder's fixed half for pairs: how alike two nodes are, and how near.

Everything is computed from the two ends' own lists of neighbours, each without the other end, and
from nodes further out, which that edge does not touch. So a pair never sees its own edge, and no
edge has to be withheld from any other pair.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from sitgraph_core.graph import Graph
from sitgraph_core.progress import Progress
from sitgraph_core.views import Views

NAMES = (
    "text",
    "words",
    "features",
    "neighbour_text",
    "neighbour_words",
    "community_text",
    "common_neighbours",
    "rare_common_neighbours",
    "paths_of_three",
    "paths_of_four",
    "smaller_degree",
    "larger_degree",
)
_BATCH = 256
# Of more neighbours than this only a sample counts, and no path goes on through such a node.
_HUB = 2048
_PATH_SCALE = 50


class _Side(NamedTuple):
    """A row for one end of each pair: its neighbours, those two steps away, and what they say."""

    degrees: np.ndarray
    near: csr_array
    damped: csr_array
    far: csr_array
    text: np.ndarray
    words: csr_array
    topics: np.ndarray


class PairFeatures:
    def __init__(self, graph: Graph, views: Views) -> None:
        self.graph, self.views, self.adjacency = graph, views, graph.neighbours.matrix
        vectors = views.text_vectors.float()
        self.text = _unit((vectors - vectors.mean(dim=0)).numpy())
        self.words = views.words
        self._features = views.x[:, views.columns(["features"])].numpy()
        degrees = self.adjacency.sum(axis=1)
        self.damping = diags_array(np.maximum(degrees, 1) ** -0.5)
        self._onward = diags_array((degrees <= _HUB).astype(np.float32)) @ self.adjacency
        self._topics = views.x[:, views.columns(["text", "words"])].numpy()
        self._near_topics = (self._topics + self.adjacency @ self._topics) / (1 + degrees[:, None])

    def __call__(self, pairs: Tensor, progress: Progress | None = None) -> Tensor:
        """pairs: [count, 2]; returns [count, len(NAMES)], each of about unit size."""
        rows = []
        for batch in pairs.split(_BATCH):
            rows.append(self._batch(batch.numpy()))
            (progress or Progress()).advance("scoring")
        return torch.from_numpy(np.concatenate(rows)).float()

    def _batch(self, pairs: np.ndarray) -> np.ndarray:
        left, right = pairs.T
        either = self._rows(pairs.tolist())
        a, b = (self._side(pairs.tolist(), end, either) for end in (0, 1))
        columns = [
            4 * _cosine(self.text[left], self.text[right]),
            8 * _dot(self.words[left], self.words[right]),
            _cosine(self._features[left], self._features[right]),
            4 * _cosine(a.text, b.text),
            4 * _cosine(a.words, b.words),
            2 * _cosine(a.topics, b.topics),
            np.log1p(_dot(a.near, b.near)),
            _compressed(_dot(a.damped, b.damped)),
            _compressed((_dot(a.far, b.near) + _dot(b.far, a.near)) / 2),
            _compressed(_dot(a.far, b.far)),
            np.log1p(np.minimum(a.degrees, b.degrees)),
            np.log1p(np.maximum(a.degrees, b.degrees)),
        ]
        return np.stack(columns, axis=1)

    def _side(self, pairs: list[list[int]], end: int, either: csr_array) -> _Side:
        neighbours = self.graph.neighbours
        itself = self._rows([[pair[end]] for pair in pairs])
        near = self._rows([neighbours.hiding(pair).of(pair[end], _HUB) for pair in pairs])
        degrees = near.sum(axis=1)
        mean, damped = diags_array(np.maximum(degrees, 1) ** -0.5) @ near, near @ self.damping
        return _Side(
            degrees=degrees,
            near=near,
            damped=damped,
            far=_outside(damped @ self._onward, either) @ self.damping,
            text=(itself + mean) @ self.text,
            words=(itself + mean) @ self.words,
            topics=itself @ self._topics + mean @ self._near_topics,
        )

    def _rows(self, members: list[list[int]]) -> csr_array:
        """A row for each list, with 1 at its nodes."""
        columns = np.fromiter(chain.from_iterable(members), np.int64)
        parts = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, members)])
        return csr_array(parts, shape=(len(members), self.graph.num_nodes))


def _compressed(paths: np.ndarray) -> np.ndarray:
    return np.log1p(_PATH_SCALE * paths) / 2


def _outside(rows: csr_array, marked: csr_array) -> csr_array:
    return rows - rows * marked


def _dot(these: np.ndarray | csr_array, those: np.ndarray | csr_array) -> np.ndarray:
    return (these * those).sum(axis=1)


def _cosine(these: np.ndarray | csr_array, those: np.ndarray | csr_array) -> np.ndarray:
    return _dot(these, those) / np.sqrt(_dot(these, these) * _dot(those, those)).clip(min=1e-6)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-4)
