"""Pairs as subjects, and which unlabelled ones a round learns from."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sitgraph_core.examples import Examples, Head
from sitgraph_core.graph import Labels
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.links.pairs import draw_non_edges, edge_codes, pair_codes, pair_ends
from sitgraph_core.links.quick import PairModel
from sitgraph_core.neighbours import Neighbours
from sitgraph_core.tasks import Task

_UNLABELLED = 1024
_MAX_UNLABELLED = 100_000
_MAX_COMPARED_NODES = 8192


class LinkTask(Task):
    """Subject i is the pair with the code `codes[i]`. `labels` name their pairs by code."""

    ends_per_subject = 2
    question = "Are the two texts linked? Answer one of:"
    answers = ("no", "yes")
    sentences = ("unrelated", "related")
    quick: PairModel

    def __init__(self, features: PairFeatures, codes: Tensor, labels: Labels) -> None:
        self.codes, self._ends = codes, pair_ends(codes.numpy())
        x = features(torch.from_numpy(self._ends))
        super().__init__(features.graph, features.views, PairModel(x, self.numbered(labels)))

    @classmethod
    def with_unlabelled(cls, features: PairFeatures, labels: Labels, count: int | None) -> LinkTask:
        """The labelled pairs and about `count` others, which a new label seldom renumbers."""
        wanted = len(labels) + min(count or _UNLABELLED, _MAX_UNLABELLED)
        others = _unlabelled(features, _UNLABELLED * math.ceil(wanted / _UNLABELLED))
        others = others[~torch.isin(others, labels.subjects)]
        displaced = min(len(labels), len(others) // 2)
        return cls(features, torch.cat([labels.subjects, others[displaced:]]), labels)

    def ends(self, subject: int) -> Sequence[int]:
        return self._ends[subject].tolist()

    @cached_property
    def unlabelled_graph(self) -> Neighbours:
        return self.graph.neighbours.without(self._ends)

    def student(self, examples: Examples) -> Head:
        return self.quick.student(examples)

    def coded(self, labels: Labels) -> Labels:
        return Labels(self.codes[labels.subjects], labels.classes)

    def numbered(self, labels: Labels) -> Labels:
        present = labels[torch.isin(labels.subjects, self.codes)]
        codes, subjects = self.codes.sort()
        return Labels(subjects[torch.searchsorted(codes, present.subjects)], present.classes)


def _unlabelled(features: PairFeatures, count: int) -> Tensor:
    """Half are random pairs. Those are hardly ever linked, so the rest are edges and like texts."""
    rng, size = np.random.default_rng(0), features.graph.num_nodes
    edges = edge_codes(np.stack(features.adjacency.nonzero(), axis=1))
    nodes = rng.permutation(size)[:_MAX_COMPARED_NODES]
    likeness = features.text[nodes[: count // 4]] @ features.text[nodes].T
    np.fill_diagonal(likeness, -np.inf)
    parts = [
        draw_non_edges(edges, size, count // 2, rng),
        rng.permutation(edges)[: count // 4],
        pair_codes(np.stack([nodes[: count // 4], nodes[likeness.argmax(axis=1)]], axis=1)),
    ]
    return torch.from_numpy(rng.permutation(np.unique(np.concatenate(parts))))
