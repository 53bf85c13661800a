"""Θ_g: the trained half of the graph encoder."""

import torch
from torch import Tensor, nn


class GraphEncoder(nn.Module):
    """Equation 1 with its message passing done ahead (views.py), so a step needs only its own rows.

    H = σ(XΘ) over the propagated views X. The class logits are a closed-form head plus a trained
    correction that starts at zero, so tuning begins at the quick model's accuracy.
    """

    def __init__(self, in_channels: int, num_classes: int, hidden_channels: int) -> None:
        super().__init__()
        self.view_scale = nn.Buffer(torch.ones(in_channels))
        self.head_weight = nn.Buffer(torch.zeros(in_channels, num_classes))
        self.hidden = nn.Sequential(nn.Linear(in_channels, hidden_channels), nn.GELU())
        self.correction = nn.Linear(in_channels, num_classes, bias=False)
        nn.init.zeros_(self.correction.weight)

    def set_head(self, view_scale: Tensor, weight: Tensor) -> None:
        self.view_scale.copy_(view_scale)
        self.head_weight.copy_(weight)

    @torch.no_grad()
    def linear_weight(self) -> Tensor:
        """The head and its correction as one matrix."""
        return self.head_weight + (self.correction.weight * self.view_scale).T

    def forward(self, x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """x: [batch, in_channels]; offsets: [batch, num_classes], the rest of the head's logits.

        Returns H, [batch, hidden_channels], and the class logits.
        """
        weighted = x * self.view_scale
        logits = x @ self.head_weight + offsets + self.correction(weighted)
        return self.hidden(weighted), logits
