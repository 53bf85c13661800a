"""The inputs of the method: a graph, and labels on some of its subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from sitgraph_core.neighbours import Neighbours

Features = Mapping[str, float | str | bool]
_CHAIN_REACH = 2


@dataclass(frozen=True)
class Groups:
    """Memberships, each tensor [num_memberships]. A group stands for all edges among its nodes.

    Groups are numbered from 0, each is of one kind, and a node is in it at most once.
    """

    nodes: Tensor
    groups: Tensor
    kinds: Tensor

    @classmethod
    def none(cls) -> Groups:
        return cls(*torch.zeros(3, 0, dtype=torch.long))

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, rows: Tensor) -> Groups:
        return Groups(self.nodes[rows], self.groups[rows], self.kinds[rows])

    @cached_property
    def mates(self) -> Tensor:
        """For each membership, how many others its group has."""
        return self.groups.bincount()[self.groups] - 1

    def first_mates(self, rows: Tensor, limit: int, rank: Tensor) -> tuple[Tensor, Tensor]:
        """Pair each of the memberships `rows` with those of its `limit` mates of highest `rank`.

        Both results are rows of these memberships. `rank` has a value for each.
        """
        order = rank.argsort(descending=True, stable=True)
        order = order[self.groups[order].argsort(stable=True)]
        places, sizes = torch.empty_like(order), self.groups.bincount()
        places[order] = torch.arange(len(order))
        counts = self.mates[rows].clamp(max=limit)
        starts = (sizes.cumsum(0) - sizes)[self.groups[rows]] - (counts.cumsum(0) - counts)
        rows = rows.repeat_interleave(counts)
        chosen = starts.repeat_interleave(counts) + torch.arange(len(rows))
        # Each steps over its own place in the order.
        return rows, order[chosen + (chosen >= places[rows])]

    def chain(self) -> Tensor:
        """Edges from each member to the next few of its group, by number: [2, num_edges]."""
        order = self.nodes.argsort(stable=True)
        ordered = self[order[self.groups[order].argsort(stable=True)]]
        nodes, groups = ordered.nodes, ordered.groups
        links = [
            torch.stack([nodes[:-step], nodes[step:]])[:, groups[:-step] == groups[step:]]
            for step in range(1, _CHAIN_REACH + 1)
        ]
        return torch.cat(links, dim=1)


@dataclass(frozen=True)
class Edges:
    """ends: [2, num_edges]; weights and kinds: [num_edges]."""

    ends: Tensor
    weights: Tensor
    kinds: Tensor

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, rows: Tensor) -> Edges:
        return Edges(self.ends[:, rows], self.weights[rows], self.kinds[rows])

    def both_ways(self) -> Edges:
        ends = torch.cat([self.ends, self.ends.flip(0)], dim=1)
        return Edges(ends, self.weights.repeat(2), self.kinds.repeat(2))


@dataclass(frozen=True)
class Graph:
    """A text-attributed graph whose nodes are numbered from 0.

    text_vectors: [num_nodes, dim], of any precision; edge_index: [2, num_edges];
    edge_weight: [num_edges];
    features: empty, or one mapping a node, with numbers and categories by name;
    edge_kind: [num_edges], positions in `kinds`, or None if all are of the first.
    `similar_text` also joins nodes with like texts; None does if nothing else joins any.
    """

    texts: Sequence[str]
    text_vectors: Tensor
    edge_index: Tensor
    edge_weight: Tensor | None = None
    features: Sequence[Features] = ()
    directed: bool = False
    kinds: Sequence[str] = ("link",)
    edge_kind: Tensor | None = None
    groups: Groups | None = None
    similar_text: bool | None = False

    @property
    def num_nodes(self) -> int:
        return len(self.texts)

    def useful_edges(self) -> Edges:
        """Without loops and edges of weight 0."""
        count, weights, kinds = self.edge_index.shape[1], self.edge_weight, self.edge_kind
        edges = Edges(
            self.edge_index,
            torch.ones(count, dtype=torch.double) if weights is None else weights.double(),
            torch.zeros(count, dtype=torch.long) if kinds is None else kinds.long(),
        )
        useful = (edges.ends[0] != edges.ends[1]) & (edges.weights > 0)
        return edges if useful.all() else edges[useful]

    def useful_groups(self) -> Groups:
        """Without the groups of one."""
        return self.groups[self.groups.mates > 0] if self.groups else Groups.none()

    @cached_property
    def neighbours(self) -> Neighbours:
        """Over the edges, and to a few mates in each group."""
        ends = torch.cat([self.useful_edges().ends, self.useful_groups().chain()], dim=1)
        return Neighbours(ends.numpy(), self.num_nodes)


@dataclass(frozen=True)
class Labels:
    """A class for each of some subjects; both tensors are [num_labels].

    A subject is the number of whatever a backbone classifies, so the loop and the policies need
    not know whether it is a node or a pair.
    """

    subjects: Tensor
    classes: Tensor

    @classmethod
    def of(cls, class_by_subject: Mapping[int, int]) -> Labels:
        return cls(
            torch.tensor(list(class_by_subject), dtype=torch.long),
            torch.tensor(list(class_by_subject.values()), dtype=torch.long),
        )

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, rows: Tensor) -> Labels:
        return Labels(self.subjects[rows], self.classes[rows])

    def __add__(self, other: Labels) -> Labels:
        return Labels(
            torch.cat([self.subjects, other.subjects]), torch.cat([self.classes, other.classes])
        )

    def without(self, other: Labels) -> Labels:
        return self[~torch.isin(self.subjects, other.subjects)]

    def counts(self, num_classes: int) -> Tensor:
        return torch.bincount(self.classes, minlength=num_classes)
