"""What a few nodes hear from their neighbours and group-mates, by kind and direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from scipy.sparse import coo_array
from torch import Tensor

from sitgraph_core.graph import Graph
from sitgraph_core.sampling import fixed_sample

MAX_GROUP_MATES = 32
# A kind has a channel for its undirected or incoming edges, its outgoing edges, and its groups.
_WAYS = 3
_CHANNEL_RANK = 8
# A summary has far fewer columns than a node's own views, so a ridge should hold it back less.
_GAIN = 4
_FAINT = 0.2
_MIN_NODES, _MAX_NODES, _MAX_TIES = 256, 2048, 500_000


def affordable_sample(graph: Graph) -> Tensor:
    """Random nodes, fewer if they have many ties."""
    nodes, groups = fixed_sample(graph.num_nodes, _MAX_NODES), graph.useful_groups()
    ties = graph.edge_index.flatten().bincount(minlength=graph.num_nodes)
    ties.index_add_(0, groups.nodes, groups.mates.clamp(max=MAX_GROUP_MATES))
    return nodes[: max(_MIN_NODES, int((ties[nodes].cumsum(0) <= _MAX_TIES).sum()))]


@dataclass(frozen=True)
class Surroundings:
    """A row for each tie between one of `size` listeners and a node that speaks to it.

    `counts` is 1 for an edge, and a group's ties share 1. `weights` also heeds an edge's weight.
    The `channels` of an unknown kind are negative.
    """

    size: int
    listeners: Tensor
    speakers: Tensor
    channels: Tensor
    counts: Tensor
    weights: Tensor

    @classmethod
    def of(cls, graph: Graph, nodes: Tensor, num_nodes: int, kinds: Sequence[str]) -> Surroundings:
        """The listeners are `nodes`, by position. In a large group, the highest numbers speak."""
        position = torch.full((num_nodes,), -1)
        position[nodes] = torch.arange(len(nodes))
        known = [kinds.index(kind) if kind in kinds else -1 for kind in graph.kinds]
        first_channel = _WAYS * torch.tensor(known, dtype=torch.long)

        ties, edges, groups = [], graph.useful_edges(), graph.useful_groups()
        for way in (0, 1):
            heard = edges[position[edges.ends[1 - way]] >= 0]
            speakers, listeners = heard.ends[way], position[heard.ends[1 - way]]
            channels = first_channel[heard.kinds] + way * graph.directed
            ties.append((listeners, speakers, channels, torch.ones(len(heard)), heard.weights))
        if groups:
            groups = groups[torch.isin(groups.groups, groups.groups[position[groups.nodes] >= 0])]
            rows = (position[groups.nodes] >= 0).nonzero()[:, 0]
            rows, mates = groups.first_mates(rows, MAX_GROUP_MATES, rank=groups.nodes)
            speakers, listeners = groups.nodes[mates], position[groups.nodes[rows]]
            channels = first_channel[groups.kinds[rows]] + _WAYS - 1
            counts = 1 / groups.mates[rows].clamp(max=MAX_GROUP_MATES)
            ties.append((listeners, speakers, channels, counts, counts.double()))
        return cls(len(nodes), *map(torch.cat, zip(*ties, strict=True)))

    @cached_property
    def degrees(self) -> Tensor:
        return _sums(self.counts, self.listeners, self.size)

    def share_in(self, channels: Tensor) -> Tensor:
        """How much of each listener's ties is in `channels`."""
        counts = self.counts * torch.isin(self.channels, channels)
        return _sums(counts, self.listeners, self.size) / self.degrees.clamp(min=1e-6)

    def overall(self, said: Tensor) -> Tensor:
        """The mean of the speakers' rows of `said`, which few ties shrink, and its direction.

        The mean of very many is faint even where it is telling, so the direction has its own say.
        """
        shares = self.counts / (self.degrees + 1)[self.listeners]
        mean = _product(shares, self.listeners, self.speakers, self.size, said)
        return _GAIN * torch.cat([mean, mean / (mean.norm(dim=1, keepdim=True) + _FAINT)], dim=1)

    def by_channel(self, said: Tensor, channels: Tensor) -> Tensor:
        """For each of the sorted `channels`, how much it is used and its mean, by weight."""
        ties, size = torch.isin(self.channels, channels).nonzero()[:, 0], self.size * len(channels)
        slots = self.listeners[ties] * len(channels)
        slots += torch.searchsorted(channels, self.channels[ties])
        counts, weights = _sums(self.counts[ties], slots, size), self.weights[ties]
        shares = (weights / _sums(weights, slots, size)[slots]).float()
        shares *= (counts / (counts + 1))[slots]
        brief = F.pad(said[:, :_CHANNEL_RANK], (1, 0), value=1)
        return _GAIN * _product(shares, slots, self.speakers[ties], size, brief).view(self.size, -1)


def _sums(values: Tensor, rows: Tensor, size: int) -> Tensor:
    return values.new_zeros(size).index_add_(0, rows, values)


def _product(values: Tensor, rows: Tensor, columns: Tensor, size: int, x: Tensor) -> Tensor:
    matrix = coo_array((values.numpy(), (rows.numpy(), columns.numpy())), shape=(size, len(x)))
    return torch.from_numpy(matrix @ x.contiguous().numpy())
