"""Scoring new nodes without the graph: a small inductive copy of whatever is served.

It regresses the served logits on a node's own views and on its neighbours' served logits.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.explanations import Drivers, Explanations
from sitgraph_core.graph import Graph
from sitgraph_core.own_views import own_views
from sitgraph_core.priors import most_probable
from sitgraph_core.progress import Progress
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.surroundings import MAX_GROUP_MATES, Surroundings
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import OWN_VIEWS, TEXT_VIEWS, Views

__all__ = ["MAX_GROUP_MATES", "Arrivals", "LocalAnswers", "LocalModel"]

_MAX_NODES = 2048
_RANK, _CHANNEL_RANK = 128, 8
_RIDGE = 1.0
_PASSES = 3
_LEAST_PROBABILITY = 1e-6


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
    kinds: list[str]
    channels: Tensor
    centre: Tensor
    basis: Tensor
    text: Tensor
    alone: Tensor
    linked: Tensor

    @property
    def num_classes(self) -> int:
        return len(self.centre)

    @classmethod
    def fit(cls, graph: Graph, views: Views, probabilities: Tensor) -> "LocalModel":
        nodes, kinds = fixed_sample(graph.num_nodes, _MAX_NODES), list(graph.kinds)
        served = probabilities[nodes].float()
        logits = _logits(served)
        centre = logits.mean(dim=0)
        basis = torch.linalg.svd(logits[:512] - centre, full_matrices=False).Vh[:_RANK].T
        basis = basis / ((logits - centre) @ basis).square().sum(1).mean().sqrt().clamp(min=1e-3)
        own = views.x[nodes][:, views.columns(OWN_VIEWS)]
        text = own[:, : int(views.columns(TEXT_VIEWS).sum())]
        around = Surroundings.of(graph, nodes, graph.num_nodes, kinds)
        alone = _head(own, served)
        model = cls(
            kinds, around.channels.unique(), centre, basis, _head(text, served), alone, alone
        )
        heard, speakers = around.speakers.unique(return_inverse=True)
        x = torch.cat([own, model._heard(around, speakers, probabilities[heard].float())], dim=1)
        linked = around.degrees > 0
        if linked.sum() < 2:
            return replace(model, linked=F.pad(alone, (0, 0, 0, x.shape[1] - own.shape[1])))
        return replace(model, linked=_head(x[linked], served[linked]))

    def tensors(self) -> dict[str, Tensor]:
        kinds = torch.tensor(list(json.dumps(self.kinds).encode()), dtype=torch.uint8)
        parts = {field.name: getattr(self, field.name) for field in fields(self)} | {"kinds": kinds}
        return {name: part.contiguous().clone() for name, part in parts.items()}

    @classmethod
    def load(cls, tensors: Mapping[str, Tensor]) -> "LocalModel":
        parts = {name: part for name, part in tensors.items() if name != "kinds"}
        return cls(json.loads(tensors["kinds"].numpy().tobytes()), **parts)

    def score(self, arrivals: Arrivals, transforms: Transforms) -> LocalAnswers:
        graph, size = arrivals.graph, arrivals.graph.num_nodes
        with_features = len(self.alone) > len(self.text)
        views = own_views(graph, Transforms(transforms), Progress(), with_features=with_features)
        own = torch.cat(list(views.views.values()), dim=1)
        around = Surroundings.of(graph, torch.arange(size), size + len(arrivals.known), self.kinds)
        linked = (around.degrees > 0)[:, None]
        probabilities = alone = _applied(self.alone, own).softmax(dim=1)
        for _ in range(_PASSES if (around.speakers < size).any() else 1):
            said = torch.cat([probabilities, arrivals.known.float()])
            heard = self._heard(around, around.speakers, said)
            logits = _applied(self.linked, torch.cat([own, heard], dim=1))
            probabilities = torch.where(linked, logits.softmax(dim=1), alone)

        answers = probabilities.argmax(dim=1)
        from_graph = heard @ self.linked[1 + own.shape[1] :]
        from_node, from_graph = (
            part.gather(1, answers[:, None])[:, 0].clamp(min=0)
            for part in (logits - self.linked[0] - from_graph, from_graph)
        )
        support = (
            around.counts
            * (_logits(said) - self.centre)[around.speakers, answers[around.listeners]]
        )
        explanations = Explanations(
            labels=Drivers.none(size),
            neighbours=Drivers.strongest(size, around.listeners, around.speakers, support),
            graph_share=from_graph / (from_node + from_graph).clamp(min=1e-9),
            text_probabilities=_applied(self.text, own[:, : len(self.text) - 1]).softmax(dim=1),
        )
        return LocalAnswers(probabilities, explanations)

    def _heard(self, around: Surroundings, speakers: Tensor, probabilities: Tensor) -> Tensor:
        said = (_logits(probabilities) - self.centre) @ self.basis
        brief = F.pad(said[:, :_CHANNEL_RANK], (1, 0), value=1)
        return torch.cat(
            [around.overall(speakers, said), around.by_channel(speakers, brief, self.channels)], 1
        )


def _logits(probabilities: Tensor) -> Tensor:
    logits = probabilities.clamp(min=_LEAST_PROBABILITY).log()
    return logits - logits.mean(dim=1, keepdim=True)


def _applied(head: Tensor, x: Tensor) -> Tensor:
    return head[0] + x @ head[1:]


def _head(x: Tensor, served: Tensor) -> Tensor:
    logits, x = _logits(served), F.pad(x, (1, 0), value=1)
    gram = (x.T @ x).double() + _RIDGE * torch.eye(x.shape[1])
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
    head = (inverse @ (x.T @ logits).double()).float()
    leverage = (x @ inverse.float() * x).sum(dim=1, keepdim=True).clamp(max=1 - 1e-3)
    held_out = (x @ head - leverage * logits) / (1 - leverage)

    def loss(log_sharpness: Tensor) -> Tensor:
        return F.cross_entropy(log_sharpness.exp() * held_out, served, reduction="sum")

    return head * most_probable(loss, torch.zeros(()), spread=0.5, steps=5).exp()
