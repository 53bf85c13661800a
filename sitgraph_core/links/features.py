"""The graph encoder's fixed half for pairs: how alike two nodes are, and how near.

Everything is computed from the two ends' own lists of neighbours, each without the other end, and
from nodes further out, which that edge does not touch. So a pair never sees its own edge, and no
edge has to be withheld from any other pair.
"""

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from sitgraph_core.graph import Graph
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
# A hub's neighbours each reach all the others in two steps, which bounds the size of a batch.
_BATCH = 256
_PATH_SCALE = 50


class PairFeatures:
    def __init__(self, graph: Graph, views: Views) -> None:
        self.graph, self.views, self.adjacency = graph, views, graph.neighbours.matrix
        self.text = _unit((views.text_vectors - views.text_vectors.mean(dim=0)).numpy())
        self.words = views.words
        self._features = views.x[:, views.columns(["features"])].numpy()
        self._degrees = self.adjacency.sum(axis=1)
        self.damping = diags_array(np.maximum(self._degrees, 1) ** -0.5)
        self._topics = views.x[:, views.columns(["text", "words"])].numpy()
        self._near_topics = (self._topics + self.adjacency @ self._topics) / (
            1 + self._degrees[:, None]
        )

    def __call__(self, pairs: Tensor) -> Tensor:
        """pairs: [count, 2]; returns [count, len(NAMES)], each of about unit size."""
        rows = [self._batch(*batch.numpy().T) for batch in pairs.split(_BATCH)]
        return torch.from_numpy(np.concatenate(rows)).float()

    def _batch(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        ends = self._one_hot(left), self._one_hot(right)
        either = ends[0] + ends[1]
        # One row for each pair: that end's neighbours, without the other end.
        near = [_outside(end @ self.adjacency, either) for end in ends]
        degrees = np.stack([rows.sum(axis=1) for rows in near])
        means = [
            diags_array(np.maximum(degree, 1) ** -0.5) @ rows
            for degree, rows in zip(degrees, near, strict=True)
        ]
        closed = [end + mean for end, mean in zip(ends, means, strict=True)]
        damped = [rows @ self.damping for rows in near]
        far = [_outside(rows @ self.adjacency, either) @ self.damping for rows in damped]
        columns = [
            4 * _cosine(self.text[left], self.text[right]),
            8 * _dot(self.words[left], self.words[right]),
            _cosine(self._features[left], self._features[right]),
            4 * _cosine(*(rows @ self.text for rows in closed)),
            4 * _cosine(*(rows @ self.words for rows in closed)),
            2
            * _cosine(
                *(
                    end @ self._topics + mean @ self._near_topics
                    for end, mean in zip(ends, means, strict=True)
                )
            ),
            np.log1p(_dot(*near)),
            np.log1p(_PATH_SCALE * _dot(*damped)) / 2,
            np.log1p(
                _PATH_SCALE * _dot(far[0], near[1]) / 2 + _PATH_SCALE * _dot(far[1], near[0]) / 2
            )
            / 2,
            np.log1p(_PATH_SCALE * _dot(*far)) / 2,
            *np.log1p(np.sort(degrees, axis=0)),
        ]
        return np.stack(columns, axis=1)

    def _one_hot(self, nodes: np.ndarray) -> csr_array:
        parts = np.ones(len(nodes), np.float32), nodes, np.arange(len(nodes) + 1)
        return csr_array(parts, shape=(len(nodes), self.adjacency.shape[0]))


def _outside(rows: csr_array, marked: csr_array) -> csr_array:
    return rows - rows * marked


def _dot(these: np.ndarray | csr_array, those: np.ndarray | csr_array) -> np.ndarray:
    return (these * those).sum(axis=1)


def _cosine(these: np.ndarray | csr_array, those: np.ndarray | csr_array) -> np.ndarray:
    return _dot(these, those) / np.sqrt(_dot(these, these) * _dot(those, those)).clip(min=1e-6)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-4)
