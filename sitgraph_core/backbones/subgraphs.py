"""Small subgraphs side by side, for the backbones that run a GNN."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor

from sitgraph_core.neighbours import Neighbours


@dataclass(frozen=True)
class Subgraph:
    """The centre comes first, and `edges` are between positions in `nodes`."""

    nodes: list[int]
    edges: list[tuple[int, int]]

    @classmethod
    def around(
        cls, centre: int, graph: Neighbours, fan_outs: Sequence[int], limit: int
    ) -> Subgraph:
        nodes = list(graph.ego(centre, fan_outs, limit))
        return cls(nodes, graph.edges_among(nodes))


@dataclass(frozen=True)
class Joined:
    """One graph of them all. x: [rows, dim]; owners: [rows]; centres: [subgraphs], their rows."""

    x: Tensor
    edge_index: Tensor
    owners: Tensor
    centres: Tensor

    @classmethod
    def of(cls, parts: Sequence[Subgraph], vectors: Tensor, device: torch.device) -> Joined:
        sizes = [len(part.nodes) for part in parts]
        starts = list(accumulate(sizes[:-1], initial=0))
        edges = [
            (start + i, start + j)
            for part, start in zip(parts, starts, strict=True)
            for i, j in part.edges
        ]
        one_way = torch.tensor(edges, dtype=torch.long, device=device).view(-1, 2).T
        return cls(
            vectors[[node for part in parts for node in part.nodes]].to(device),
            torch.cat([one_way, one_way.flip(0)], dim=1),
            torch.repeat_interleave(torch.tensor(sizes, device=device)),
            torch.tensor(starts, device=device),
        )
