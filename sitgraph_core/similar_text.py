"""Edges between nodes with like texts, for a graph that has nothing else to go by."""

from collections.abc import Iterator

import torch
from torch import Tensor

from sitgraph_core.adjacency import Adjacency
from sitgraph_core.graph import Edges, Groups
from sitgraph_core.progress import Progress
from sitgraph_core.sampling import fixed_sample

_NEAREST = 8
_BLOCK = 4096
_AXIS_SAMPLE = 1024


def similar_texts(vectors: Tensor, progress: Progress) -> Adjacency:
    """Join each node to its nearest few. Beyond one block it seeks them only in its own."""
    found = []
    for nodes in _blocks(vectors, torch.arange(len(vectors)), progress):
        block = vectors[nodes]
        likeness, places = (block @ block.T).fill_diagonal_(0).topk(min(_NEAREST, len(nodes)))
        found.append(
            torch.stack([nodes[places], nodes[:, None].expand_as(places)])[:, likeness > 0]
        )
    ends = torch.cat(found, dim=1)
    edges = Edges(ends, torch.ones(ends.shape[1]), torch.zeros_like(ends[0]))
    return Adjacency.of(edges.both_ways(), Groups.none(), len(vectors))


def _blocks(vectors: Tensor, nodes: Tensor, progress: Progress) -> Iterator[Tensor]:
    """Halve `nodes` across their strongest axis until the parts are small."""
    progress.advance("fitting")
    if len(nodes) <= _BLOCK:
        yield nodes
        return
    sample = vectors[nodes[fixed_sample(len(nodes), _AXIS_SAMPLE)]]
    axis = torch.linalg.eigh(sample.T.cov()).eigenvectors[:, -1]
    for half in nodes[(vectors[nodes] @ axis).argsort(stable=True)].chunk(2):
        yield from _blocks(vectors, half, progress)
