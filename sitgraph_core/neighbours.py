"""Who is linked to whom, and samples of a node's surroundings.

Neighbours come in a scrambled order that depends only on the two ends of each edge. So a sample is
the same in every round, and the same whether an edge is hidden or was never there.
"""

import copy
import random
from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from scipy.sparse import csr_array

NOBODY = -1
# Their order is scrambled, so this many of a hub's neighbours are a fair sample.
MAX_CHOICES = 256


class Neighbours:
    """Undirected and unweighted. `matrix` is the symmetric adjacency, and hides nothing."""

    def __init__(self, edges: np.ndarray, num_nodes: int) -> None:
        """edges: [2, num_edges]."""
        sources, targets = edges[:, edges[0] != edges[1]]
        ends = np.concatenate([sources, targets]), np.concatenate([targets, sources])
        self.matrix = csr_array((np.ones(len(ends[0]), np.float32), ends), (num_nodes, num_nodes))
        self.matrix.data[:] = 1
        self._ordered: dict[int, dict[int, None]] = {}
        self._hidden: dict[int, int] = {}

    def hiding(self, ends: Sequence[int]) -> Neighbours:
        """A view without the edge between a pair's `ends`. A single node hides nothing."""
        view = copy.copy(self)
        if len(ends) == 2 and ends[1] in self._all(ends[0]):
            view._hidden = {ends[0]: ends[1], ends[1]: ends[0]}
        return view

    def without(self, pairs: np.ndarray) -> Neighbours:
        """A copy without any edge among `pairs`, [count, 2]."""
        size = self.matrix.shape[0]
        kept = self.matrix > Neighbours(pairs.T, size).matrix
        return Neighbours(np.stack(kept.nonzero()), size)

    def of(self, node: int, limit: int | None = None) -> list[int]:
        hidden = self._hidden.get(node)
        return list(islice((other for other in self._all(node) if other != hidden), limit))

    def degree(self, node: int) -> int:
        start, end = self.matrix.indptr[node : node + 2]
        return int(end - start) - (node in self._hidden)

    @property
    def mean_degree(self) -> float:
        return (self.matrix.nnz - len(self._hidden)) / self.matrix.shape[0]

    def linked(self, node: int, other: int) -> bool:
        return other in self._all(node) and other != self._hidden.get(node)

    def edges_among(self, nodes: Sequence[int]) -> list[tuple[int, int]]:
        """By position in `nodes`, each edge once."""
        positions = combinations(range(len(nodes)), 2)
        return [(i, j) for i, j in positions if self.linked(nodes[i], nodes[j])]

    def tree(self, root: int, fan_outs: Sequence[int]) -> list[int]:
        """Always the same number of slots, level by level, with `NOBODY` in the empty ones."""
        slots, level = [root], [root]
        for fan_out in fan_outs:
            children = [[] if node == NOBODY else self.of(node, fan_out) for node in level]
            level = [child for own in children for child in own + [NOBODY] * (fan_out - len(own))]
            slots += level
        return slots

    def ego(self, centre: int, fan_outs: Sequence[int], limit: int | None = None) -> dict[int, int]:
        """Distinct nodes, nearest first, each with the node that it was reached from."""
        parents, level = {centre: NOBODY}, [centre]
        for fan_out in fan_outs:
            reached = []
            for node in level:
                others = self.of(node, fan_out + len(parents))
                for other in [other for other in others if other not in parents][:fan_out]:
                    if len(parents) == limit:
                        return parents
                    parents[other] = node
                    reached.append(other)
            level = reached
        return parents

    def walk(self, start: int, max_nodes: int, stop: float, rng: random.Random) -> list[int]:
        """It never steps back onto itself, and after its first step ends with chance `stop`."""
        path = [start]
        while len(path) < max_nodes and (len(path) == 1 or rng.random() > stop):
            if not (
                onward := [node for node in self.of(path[-1], MAX_CHOICES) if node not in path]
            ):
                break
            path.append(rng.choice(onward))
        return path

    def _all(self, node: int) -> dict[int, None]:
        if node not in self._ordered:
            start, end = self.matrix.indptr[node : node + 2]
            others = self.matrix.indices[start:end].tolist()
            # Unlike that of a string, the hash of integers is the same in every process.
            self._ordered[node] = dict.fromkeys(sorted(others, key=lambda to: hash((to, node))))
        return self._ordered[node]
