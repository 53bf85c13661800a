"""Scoring new nodes without the graph: a small inductive copy of whatever is served.

It regresses the served logits on a node's own views and on its neighbours' served logits.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.explanations import Drivers, Explanations, graph_share
from sitgraph_core.graph import Graph
from sitgraph_core.imitation import applied, centred_logits, imitate
from sitgraph_core.own_views import own_views
from sitgraph_core.progress import Progress
from sitgraph_core.surroundings import MAX_GROUP_MATES, Surroundings, affordable_sample
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import OWN_VIEWS, TEXT_VIEWS, Views

__all__ = ["MAX_GROUP_MATES", "Arrivals", "LocalAnswers", "LocalModel"]

_RANK = 128
_BASIS_NODES = 512
_NODES_AT_ONCE = 8192
_PASSES = 3


@dataclass(frozen=True)
class Arrivals:
    """`graph` has the texts, vectors and features of the m new nodes only.

    In its edges and groups, 0..m-1 are those, and m..m+k-1 are known nodes, whose served
    probabilities are `known`: [k, num_classes].
    """

    graph: Graph
    known: Tensor


@dataclass(frozen=True)
class LocalAnswers:
    """probabilities: [m, num_classes]. Neighbours are numbered as in the `Arrivals`."""

    probabilities: Tensor
    explanations: Explanations


@dataclass(frozen=True)
class LocalModel:
    """Four heads, each reading more than the last: the `text`, all of a node's `own` views, its
    ties of `any_kind`, and its ties `by_kind`.

    A neighbour says its logits, less `centre`, in `basis`. `channels` are those that the fit saw.
    """

    kinds: list[str]
    channels: Tensor
    centre: Tensor
    basis: Tensor
    text: Tensor
    own: Tensor
    any_kind: Tensor
    by_kind: Tensor

    @property
    def num_classes(self) -> int:
        return self.centre.shape[1]

    @classmethod
    def fit(cls, graph: Graph, views: Views, probabilities: Tensor) -> LocalModel:
        """`probabilities` are served for the nodes of `graph`: [num_nodes, num_classes]."""
        nodes, kinds = affordable_sample(graph), list(graph.kinds)
        served, x = probabilities[nodes].float(), views.x[nodes]
        logits = centred_logits(served)
        centre = logits.mean(dim=0, keepdim=True)
        basis = _basis(logits[:_BASIS_NODES] - centre)
        text = imitate(x[:, views.columns(TEXT_VIEWS)], served, centre)
        x = x[:, views.columns(OWN_VIEWS)]
        own = imitate(x, served, centre) if x.shape[1] >= len(text) else text

        around = Surroundings.of(graph, nodes, graph.num_nodes, kinds)
        heard, speakers = around.speakers.unique(return_inverse=True)
        around, channels = replace(around, speakers=speakers), around.channels.unique()
        said = torch.cat(
            [
                (centred_logits(probabilities[part]) - centre) @ basis
                for part in heard.split(_NODES_AT_ONCE)
            ]
        )
        linked = around.degrees > 0
        # Where few nodes have ties, the others must teach what a node's own views say.
        prior = torch.cat([own[:1], own[1:] * (~linked).float().mean()])
        x = torch.cat([x, around.overall(said)], dim=1)
        any_kind = imitate(x[linked], served[linked], prior)
        x = torch.cat([x, around.by_channel(said, channels)], dim=1)
        by_kind = imitate(x[linked], served[linked], prior)
        return cls(kinds, channels, centre, basis, text, own, any_kind, by_kind)

    def tensors(self) -> dict[str, Tensor]:
        kinds = torch.tensor(list(json.dumps(self.kinds).encode()), dtype=torch.uint8)
        parts = {field.name: getattr(self, field.name) for field in fields(self)} | {"kinds": kinds}
        return {name: part.contiguous().clone() for name, part in parts.items()}

    @classmethod
    def load(cls, tensors: Mapping[str, Tensor]) -> LocalModel:
        parts = {name: part for name, part in tensors.items() if name != "kinds"}
        return cls(json.loads(tensors["kinds"].numpy().tobytes()), **parts)

    def score(self, arrivals: Arrivals, transforms: Transforms) -> LocalAnswers:
        """`transforms` must be those that made the views of the fit."""
        graph, size = arrivals.graph, arrivals.graph.num_nodes
        with_features = len(self.own) > len(self.text)
        views = own_views(graph, transforms, Progress(), with_features=with_features).views
        own = torch.cat(list(views.values()), dim=1)
        around = Surroundings.of(graph, torch.arange(size), size + len(arrivals.known), self.kinds)
        linked, familiar = around.degrees[:, None] > 0, around.share_in(self.channels)[:, None]

        def logits_of(x: Tensor) -> Tensor:
            tied = applied(self.any_kind, x).lerp(applied(self.by_kind, x), familiar)
            return torch.where(linked, tied, applied(self.own, x))

        logits, known = applied(self.own, own), centred_logits(arrivals.known)
        for _ in range(_PASSES if (around.speakers < size).any() else 1):
            leanings = torch.cat([logits, known]) - self.centre
            said = leanings @ self.basis
            x = torch.cat([own, around.overall(said), around.by_channel(said, self.channels)], 1)
            logits = logits_of(x)

        answers = logits.argmax(dim=1)
        unheard = logits_of(F.pad(own, (0, x.shape[1] - own.shape[1])))
        support = around.counts * leanings[around.speakers, answers[around.listeners]]
        explanations = Explanations(
            labels=Drivers.none(size),
            neighbours=Drivers.strongest(
                around.listeners, around.speakers, support, unlisted=torch.zeros(size)
            ),
            graph_share=graph_share(unheard - self.centre, logits - unheard, answers),
            text_probabilities=applied(self.text, own).softmax(dim=1),
        )
        return LocalAnswers(logits.softmax(dim=1), explanations)


def _basis(leanings: Tensor) -> Tensor:
    """Their strongest axes, [num_classes, at most _RANK], scaled to a mean square length of 1."""
    length = leanings.square().sum(dim=1).mean().sqrt().clamp(min=1e-3)
    return torch.linalg.svd(leanings, full_matrices=False).Vh[:_RANK].T / length
