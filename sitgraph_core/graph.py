"""The inputs of the method: a graph, and labels on some of its subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from sitgraph_core.neighbours import Neighbours

Features = Mapping[str, float | str | bool]


@dataclass(frozen=True)
class Groups:
    """Memberships, each tensor [num_memberships]. A group stands for all edges among its nodes.

    Groups are numbered from 0, each is of one kind, and a node is in it at most once.
    """

    nodes: Tensor
    groups: Tensor
    kinds: Tensor


@dataclass(frozen=True)
class Graph:
    """A text-attributed graph whose nodes are numbered from 0.

    text_vectors: [num_nodes, dim]; edge_index: [2, num_edges]; edge_weight: [num_edges];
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

    @cached_property
    def neighbours(self) -> Neighbours:
        """An edge of weight 0 is no edge."""
        real = slice(None) if self.edge_weight is None else self.edge_weight > 0
        return Neighbours(self.edge_index[:, real].numpy(), self.num_nodes)


@dataclass(frozen=True)
class Labels:
    """A class for each of some subjects; both tensors are [num_labels].

    A subject is the number of whatever a backbone classifies, so the loop and the policies need
    not know whether it is a node or a pair.
    """

    subjects: Tensor
    classes: Tensor

    @classmethod
    def of(cls, class_by_subject: Mapping[int, int]) -> "Labels":
        return cls(
            torch.tensor(list(class_by_subject), dtype=torch.long),
            torch.tensor(list(class_by_subject.values()), dtype=torch.long),
        )

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, rows: Tensor) -> "Labels":
        return Labels(self.subjects[rows], self.classes[rows])

    def __add__(self, other: "Labels") -> "Labels":
        return Labels(
            torch.cat([self.subjects, other.subjects]), torch.cat([self.classes, other.classes])
        )

    def without(self, other: "Labels") -> "Labels":
        return self[~torch.isin(self.subjects, other.subjects)]

    def counts(self, num_classes: int) -> Tensor:
        return torch.bincount(self.classes, minlength=num_classes)
