"""Views with a known amount of signal, for tests of what is built on them."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array

from sitgraph_core.graph import Graph, Groups, Labels
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.sides import adjacencies
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import Views, build_views

NAMES = ["text", "words", "features"]


def noisy(truth, signal, generator):
    centres = torch.randn(int(truth.max()) + 1, 16, generator=generator)
    return signal * centres[truth] + torch.randn(len(truth), 16, generator=generator)


def noisy_views(truth, signals, seed=0):
    generator = torch.Generator().manual_seed(seed)
    parts = [noisy(truth, signal, generator) for signal in signals]
    unit = [F.normalize(part - part.mean(0)) for part in parts]
    words = csr_array((len(truth), 0), dtype="float32")
    return Views(NAMES[: len(signals)], torch.cat(unit, dim=1), unit[0], words, {})


def noisy_graph(truth, signal, **fields):
    vectors = F.normalize(noisy(truth, signal, torch.Generator().manual_seed(0)))
    return replace(Graph([""] * len(truth), vectors, torch.zeros(2, 0).long()), **fields)


def linked_views(truth, edge_index, *, signal, **fields):
    return build_views(noisy_graph(truth, signal, edge_index=edge_index, **fields), Transforms())


def edges(truth, per_node, *, alike, seed=0):
    """`truth` must be node % classes."""
    generator, size = torch.Generator().manual_seed(seed), len(truth)
    sources = torch.arange(size).repeat(per_node)
    steps = torch.randint(size, sources.shape, generator=generator)
    return torch.stack([sources, (sources + steps * (truth.max() + 1 if alike else 1)) % size])


def dense(graph):
    """Each adjacency as a matrix."""
    joint, by_kind = adjacencies(graph, Progress())
    return {side: each @ torch.eye(graph.num_nodes) for side, each in (joint | by_kind).items()}


def grouped(*groups, kind=0):
    nodes = torch.tensor([node for group in groups for node in group], dtype=torch.long)
    numbers = torch.tensor([n for n, group in enumerate(groups) for _ in group], dtype=torch.long)
    return Groups(nodes, numbers, torch.full_like(nodes, kind))


def first(count, truth):
    return Labels(torch.arange(count), truth[:count])


def no_names(views, num_classes):
    return torch.zeros(1, views.x.shape[1], num_classes)


def fitted(views, labels, num_classes=None):
    return QuickModel(views, labels, no_names(views, num_classes or int(labels.classes.max()) + 1))


def accuracy(probabilities, truth):
    return float((probabilities.argmax(1) == truth).float().mean())
