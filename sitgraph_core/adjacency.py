"""The normalised A + I of equation 1, from edges and from groups that are never expanded."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from sitgraph_core.graph import Edges, Groups
from sitgraph_core.progress import Progress

_MAX_WORTH = 8


@dataclass(frozen=True)
class Adjacency:
    """A + I = edges + members @ members.T, with a row for the node that hears.

    Both are sparse. `member_weights` are the entries of members, in the order of `groups`.
    `loops` is the diagonal of the sum, and `connected` marks the nodes with any tie.
    """

    edges: csr_array
    groups: Groups
    member_weights: Tensor
    loops: Tensor
    connected: Tensor

    @classmethod
    def of(cls, edges: Edges, groups: Groups, num_nodes: int) -> Adjacency:
        """Edges are heard at their second end. Of repeated ones the heaviest counts."""
        ends, weights = _heaviest(edges, num_nodes)
        ties = _tie_weights(groups, num_nodes)
        degrees = torch.zeros(num_nodes).index_add(0, ends[1], weights) + 1
        scale = degrees.index_add(0, groups.nodes, ties * groups.mates).pow(-0.5)
        # The groups' product pairs each member with itself too, which its loop makes up for.
        loops = torch.ones(num_nodes).index_add(0, groups.nodes, ties, alpha=-1)
        connected = torch.zeros(num_nodes, dtype=torch.bool)
        connected[ends.flatten()] = connected[groups.nodes] = True
        ends = torch.cat([ends, torch.arange(num_nodes).expand(2, -1)], dim=1)
        weights = scale[ends[0]] * torch.cat([weights, loops]) * scale[ends[1]]
        matrix = _sparse(ends.flip(0), weights, (num_nodes, num_nodes))
        return cls(matrix, groups, ties.sqrt() * scale[groups.nodes], scale**2, connected)

    def __matmul__(self, x: Tensor) -> Tensor:
        heard = _product(self.edges, x)
        if self.groups:
            gather, spread = self._incidence
            heard += _product(spread, _product(gather, x))
        return heard

    def pagerank(self, x: Tensor, hops: int, restart: float, progress: Progress) -> Tensor:
        """Personalised PageRank, as in APPNP."""
        spread = x
        for _ in range(hops):
            progress.advance("fitting")
            spread = (self @ spread).lerp_(x, restart)
        return spread

    def ties(self, answers: Tensor, scores: Tensor, limit: int) -> tuple[Tensor, Tensor, Tensor]:
        """Nodes, whom they hear and how well: over each edge, and from a few mates in each group.

        Those are the `limit` with the highest `scores` among the mates with the same answer.
        """
        edges, groups = self.edges.tocoo(copy=False), self.groups
        nodes, others = map(torch.from_numpy, edges.coords)
        _, camps = (groups.groups << 32 | answers[groups.nodes]).unique(return_inverse=True)
        rows, mates = Groups(groups.nodes, camps, groups.kinds).first_mates(
            torch.arange(len(groups)), limit, rank=self.member_weights * scores[groups.nodes]
        )
        real, weights = nodes != others, self.member_weights
        return (
            torch.cat([nodes[real], groups.nodes[rows].int()]),
            torch.cat([others[real], groups.nodes[mates].int()]),
            torch.cat([torch.from_numpy(edges.data)[real], weights[rows] * weights[mates]]),
        )

    @cached_property
    def _incidence(self) -> tuple[csr_array, csr_array]:
        numbers, groups = self.groups.groups.unique(return_inverse=True)
        ends, shape = torch.stack([groups, self.groups.nodes]), (len(numbers), len(self.loops))
        gather = _sparse(ends, self.member_weights, shape)
        return gather, _sparse(ends.flip(0), self.member_weights, shape[::-1])


def _heaviest(edges: Edges, num_nodes: int) -> tuple[Tensor, Tensor]:
    """As PyG's `coalesce`. Importing PyG would cost every worker a second, and a warning."""
    keys, places = (edges.ends[0].long() * num_nodes + edges.ends[1]).unique(return_inverse=True)
    weights = torch.zeros(len(keys)).scatter_reduce(0, places, edges.weights.float(), "amax")
    return torch.stack([keys // num_nodes, keys % num_nodes]), weights


def _tie_weights(groups: Groups, num_nodes: int) -> Tensor:
    """What a member hears from each mate, so that huge groups do not drown the small.

    A group of two is one edge. None is worth more than a few to a member, and like a word it says
    less the more of the graph it covers.
    """
    rarity = ((num_nodes + 1) / (groups.mates + 1)).log() / math.log((num_nodes + 1) / 2)
    return rarity * (_MAX_WORTH / groups.mates).clamp(max=1)


def _sparse(indices: Tensor, values: Tensor, shape: tuple[int, int]) -> csr_array:
    return csr_array((values.numpy(), indices.int().numpy()), shape)


def _product(matrix: csr_array, x: Tensor) -> Tensor:
    """This kernel fetches rows ahead of need, which makes it three times as fast as `sparse.mm`."""
    columns, starts, values = map(torch.from_numpy, (matrix.indices, matrix.indptr, matrix.data))
    return F.embedding_bag(
        columns, x.contiguous(), starts[:-1], mode="sum", per_sample_weights=values
    )
