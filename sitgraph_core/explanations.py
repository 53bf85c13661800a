"""Why each node has its answer, in terms of the quick model, which is linear in the labels.

A round's pseudo-labels all stem from that model, so the same labels and edges stand behind them.
"""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from sitgraph_core.quick import QuickModel
from sitgraph_core.views import OWN_VIEWS

DRIVERS = 3
_MAX_LABELS_OF_A_CLASS = 1024
_NODES_AT_ONCE = 2048


@dataclass(frozen=True)
class Drivers:
    """The strongest few, and each one's share of all such support: both [num_nodes, DRIVERS].

    A place that nothing fills has a share of 0.
    """

    nodes: Tensor
    shares: Tensor

    @classmethod
    def none(cls, size: int) -> Drivers:
        return cls(torch.zeros(size, DRIVERS, dtype=torch.long), torch.zeros(size, DRIVERS))

    @classmethod
    def strongest(
        cls, nodes: Tensor, drivers: Tensor, support: Tensor, unlisted: Tensor
    ) -> Drivers:
        """From the `support` that each of `drivers` gives one of `nodes`. Repeats add up.

        `unlisted`, [num_nodes], is the support that each node has from others.
        """
        size, positive = len(unlisted), support > 0
        found = cls.none(size)
        if not positive.any():
            return found
        ends = nodes[positive].numpy(), drivers[positive].numpy()
        matrix = csr_array((support[positive].numpy(), ends), (size, int(drivers.max()) + 1))
        totals = unlisted + torch.from_numpy(matrix.sum(axis=1))
        rows = np.flatnonzero(counts := np.diff(matrix.indptr))
        starts, left, heard = matrix.indptr[rows], matrix.data, torch.from_numpy(rows)
        # A few passes for the largest, since sorting every edge takes ten times as long.
        for place in range(DRIVERS):
            largest = np.maximum.reduceat(left, starts)
            tied = np.flatnonzero(left == largest.repeat(counts[rows]))
            first = tied[tied.searchsorted(starts)]
            found.nodes[heard, place] = torch.from_numpy(
                matrix.indices[first] * (largest > 0)
            ).long()
            found.shares[heard, place] = torch.from_numpy(largest) / totals[heard]
            left[first] = 0
        return found


@dataclass(frozen=True)
class Explanations:
    """text_probabilities: [num_nodes, num_classes], what the text alone says;
    graph_share: [num_nodes], the part of the support for the answer that came over edges.
    """

    labels: Drivers
    neighbours: Drivers
    graph_share: Tensor
    text_probabilities: Tensor


def explain(quick: QuickModel, answers: Tensor) -> Explanations:
    x, own = quick.views.x, quick.views.columns(OWN_VIEWS)
    scores, own_scores = x @ quick.weight, x @ (quick.weight * own[:, None])
    return Explanations(
        labels=_labels(quick, answers),
        neighbours=_neighbours(quick, scores, answers),
        graph_share=graph_share(own_scores, scores - own_scores, answers),
        text_probabilities=quick.text_only().probabilities,
    )


def graph_share(own_scores: Tensor, graph_scores: Tensor, answers: Tensor) -> Tensor:
    from_node, from_graph = (
        part.gather(1, answers[:, None])[:, 0].clamp(min=0) for part in (own_scores, graph_scores)
    )
    return from_graph / (from_node + from_graph).clamp(min=1e-9)


def _labels(quick: QuickModel, answers: Tensor) -> Drivers:
    """The labels of the answer's class that add most to its score."""
    drivers, labels = Drivers.none(len(answers)), quick.labels
    for answer in labels.classes.unique():
        rows = (labels.classes == answer).nonzero()[:, 0]
        strongest = quick.influence[rows].norm(dim=1).argsort(descending=True)
        rows = rows[strongest[:_MAX_LABELS_OF_A_CLASS]]
        influence = quick.influence[rows].T
        for nodes in (answers == answer).nonzero()[:, 0].split(_NODES_AT_ONCE):
            support = (quick.views.x[nodes] @ influence).clamp_(min=0)
            shares, places = F.normalize(support, p=1).topk(min(DRIVERS, len(rows)))
            drivers.nodes[nodes, : places.shape[1]] = labels.subjects[rows][places]
            drivers.shares[nodes, : places.shape[1]] = shares
    return drivers


def _neighbours(quick: QuickModel, scores: Tensor, answers: Tensor) -> Drivers:
    """A neighbour's support is its own score for the answer, times the tie's trusted weight."""
    views, size = quick.views, len(answers)
    if not views.adjacencies:
        return Drivers.none(size)
    trust = dict(zip(views.names, quick.trust.views.tolist(), strict=True))
    scores, parts, unlisted = scores.clamp(min=0), [], torch.zeros(size)
    own = scores.gather(1, answers[:, None])[:, 0]
    for side, adjacency in views.adjacencies.items():
        trusted = sum(trust[name] for name in views.propagated(side))
        nodes, neighbours, weights = adjacency.ties(answers, own, DRIVERS)
        support = weights * scores[neighbours, answers[nodes]]
        parts.append((nodes, neighbours, trusted * support))
        if adjacency.groups:  # Only a few mates are listed, but a share is of all of them.
            heard = (adjacency @ scores).gather(1, answers[:, None])[:, 0] - adjacency.loops * own
            unlisted += trusted * heard.index_add(0, nodes, support, alpha=-1).clamp(min=0)
    nodes, neighbours, support = map(torch.cat, zip(*parts, strict=True))
    return Drivers.strongest(nodes, neighbours, support, unlisted)
