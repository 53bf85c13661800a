"""LLaGA (Chen et al., ICML 2024): no GNN, but a layout in which position conveys structure."""

from itertools import accumulate
from operator import mul

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sitgraph_core.backbones.base import Setup
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.language.prompts import Prompt

_FAN_OUTS = (3, 1)
_RATE = 0.25
_POSITION_SCALE = 0.5


class Llaga(Prompted):
    """The neighbourhood-detail template. It shows no text, and only the projector learns."""

    lead_in = "Topics:"
    context_tokens = 0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._projector = _SlotProjector(self.task.node_vectors.shape[1], self.width)
        self.add_projector(self._projector, _RATE)

    def prompt(self, subject: int) -> Prompt:
        ends, graph = self.task.around(subject)
        trees = [self._slots(torch.tensor(graph.tree(end, _FAN_OUTS))) for end in ends]
        # From the leaves up, so that the answer follows the centre, which has seen them all.
        return Prompt("", [tree.flip(0) for tree in trees])

    def _slots(self, nodes: Tensor) -> Tensor:
        slots = torch.cat([self.task.node_vectors[nodes], self._projector.positions.cpu()], dim=1)
        return slots * (nodes >= 0)[:, None]


class _SlotProjector(nn.Module):
    def __init__(self, in_channels: int, width: int) -> None:
        super().__init__()
        # Eigenvectors are not unique, so the weights are good only for these.
        self.positions = nn.Buffer(_POSITION_SCALE * _laplacian_eigenvectors())
        self.linear = nn.Linear(in_channels + len(self.positions), width)

    def forward(self, slots: Tensor) -> Tensor:
        """An empty slot keeps its position, and is zero."""
        return self.linear(slots) * slots.any(dim=1, keepdim=True)


def _laplacian_eigenvectors() -> Tensor:
    """Of the undirected template tree: a row for each slot."""
    levels = list(accumulate(_FAN_OUTS, mul, initial=1))
    children = torch.tensor(_FAN_OUTS).repeat_interleave(torch.tensor(levels[:-1]))
    parents = torch.repeat_interleave(children)
    adjacency = F.pad(F.one_hot(parents, sum(levels)), (0, 0, 1, 0)).float()
    adjacency = adjacency + adjacency.T
    return torch.linalg.eigh(adjacency.sum(dim=1).diag() - adjacency).eigenvectors
