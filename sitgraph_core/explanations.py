"""Why each node has its answer, in terms of the quick model, which is linear in the labels.

A round's pseudo-labels all stem from that model, so the same labels and edges stand behind them.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.quick import QuickModel
from sitgraph_core.views import OWN_VIEWS

DRIVERS = 3
_MAX_LABELS_OF_A_CLASS = 1024
_NODES_AT_ONCE = 8192


@dataclass(frozen=True)
class Drivers:
    """The strongest few, and each one's share of all such support: both [num_nodes, DRIVERS].

    A place that nothing fills has a share of 0.
    """

    nodes: Tensor
    shares: Tensor

    @classmethod
    def none(cls, size: int) -> "Drivers":
        return cls(torch.zeros(size, DRIVERS, dtype=torch.long), torch.zeros(size, DRIVERS))

    @classmethod
    def strongest(
        cls, nodes: Tensor, drivers: Tensor, support: Tensor, unlisted: Tensor
    ) -> "Drivers":
        """From the `support` that each of `drivers` gives one of `nodes`. Repeats add up.

        `unlisted`, [num_nodes], is the support that each node has from others.
        """
        pairs, repeats = (nodes << 32 | drivers)[support > 0].unique(return_inverse=True)
        support = torch.zeros(len(pairs)).index_add(0, repeats, support[support > 0])
        order = support.argsort(descending=True, stable=True)
        order = order[(pairs >> 32)[order].argsort(stable=True)]
        nodes, drivers, support = pairs[order] >> 32, pairs[order] & 0xFFFFFFFF, support[order]

        shares = support / unlisted.index_add(0, nodes, support)[nodes]
        places = torch.arange(len(nodes)) - torch.searchsorted(nodes, nodes)
        found, kept = cls.none(len(unlisted)), places < DRIVERS
        found.nodes[nodes[kept], places[kept]] = drivers[kept]
        found.shares[nodes[kept], places[kept]] = shares[kept]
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
        for nodes in (answers == answer).nonzero()[:, 0].split(_NODES_AT_ONCE):
            support = (quick.views.x[nodes] @ quick.influence[rows].T).clamp(min=0)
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
