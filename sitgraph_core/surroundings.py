"""What a few nodes hear from their neighbours and group-mates, by kind and direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from scipy.sparse import coo_array
from torch import Tensor

from sitgraph_core.graph import Graph

MAX_GROUP_MATES = 32
# Of a kind's channels: undirected or incoming edges, outgoing edges, and groups.
WAYS = 3


@dataclass(frozen=True)
class Surroundings:
    """A row for each tie between one of `size` listeners and a node of the graph.

    `counts` is 1 for an edge, and a group's ties share 1. `weights` also heeds an edge's weight.
    `channels` is the kind's position * WAYS + the way, or negative for an unknown kind.
    """

    size: int
    listeners: Tensor
    speakers: Tensor
    channels: Tensor
    counts: Tensor
    weights: Tensor

    @classmethod
    def of(
        cls, graph: Graph, nodes: Tensor, num_nodes: int, kinds: Sequence[str]
    ) -> "Surroundings":
        """The listeners are `nodes`, by position. Of a large group they hear the highest numbers."""
        position = torch.full((num_nodes,), -1)
        position[nodes] = torch.arange(len(nodes))
        channel = torch.tensor(
            [WAYS * (kinds.index(kind) if kind in kinds else -1) for kind in graph.kinds],
            dtype=torch.long,
        )
        ties = []
        edges = graph.useful_edges()
        for way, (speakers, listeners) in enumerate([edges.ends, edges.ends.flip(0)]):
            rows = (position[listeners] >= 0).nonzero()[:, 0]
            channels = channel[edges.kinds[rows]] + way * graph.directed
            counts, weights = torch.ones(len(rows)), edges.weights[rows].float()
            ties.append((position[listeners[rows]], speakers[rows], channels, counts, weights))
        if groups := graph.groups:
            rows = (position[groups.nodes] >= 0).nonzero()[:, 0]
            rows, mates = groups.first_mates(rows, MAX_GROUP_MATES, rank=groups.nodes)
            counts = 1 / groups.mates[rows].clamp(max=MAX_GROUP_MATES)
            channels = channel[groups.kinds[rows]] + WAYS - 1
            ties.append(
                (position[groups.nodes[rows]], groups.nodes[mates], channels, counts, counts)
            )
        return cls(len(nodes), *map(torch.cat, zip(*ties, strict=True)))

    @cached_property
    def degrees(self) -> Tensor:
        return torch.zeros(self.size).index_add(0, self.listeners, self.counts)

    def overall(self, speakers: Tensor, said: Tensor) -> Tensor:
        """The mean of `said[speakers]` over all ties, which few ties shrink: [size, dim]."""
        shares = self.counts / (self.degrees + 1)[self.listeners]
        return _product(shares, self.listeners, speakers, self.size, said)

    def by_channel(self, speakers: Tensor, said: Tensor, channels: Tensor) -> Tensor:
        """The same for each of `channels`, by the edges' weights: [size, len(channels) * dim]."""
        ties = torch.isin(self.channels, channels).nonzero()[:, 0]
        slots = self.listeners[ties] * len(channels)
        slots += torch.searchsorted(channels, self.channels[ties])
        counts, weights = (
            torch.zeros(self.size * len(channels)).index_add(0, slots, values[ties])
            for values in (self.counts, self.weights)
        )
        shares = self.weights[ties] / weights.clamp(min=1e-30)[slots]
        shares *= (counts / (counts + 1))[slots]
        return _product(shares, slots, speakers[ties], len(counts), said).view(self.size, -1)


def _product(values: Tensor, rows: Tensor, columns: Tensor, size: int, x: Tensor) -> Tensor:
    matrix = coo_array((values.numpy(), (rows.numpy(), columns.numpy())), shape=(size, len(x)))
    return torch.from_numpy(matrix @ x.numpy())
