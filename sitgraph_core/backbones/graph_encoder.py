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
        self.head_bias = nn.Buffer(torch.zeros(num_classes))
        self.hidden = nn.Sequential(nn.Linear(in_channels, hidden_channels), nn.GELU())
        self.correction = nn.Linear(in_channels, num_classes, bias=False)
        nn.init.zeros_(self.correction.weight)

    def set_head(self, view_scale: Tensor, weight: Tensor, bias: Tensor) -> None:
        self.view_scale.copy_(view_scale)
        self.head_weight.copy_(weight)
        self.head_bias.copy_(bias)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """x: [batch, in_channels]; returns H, [batch, hidden_channels], and the class logits."""
        weighted = x * self.view_scale
        logits = x @ self.head_weight + self.head_bias + self.correction(weighted)
        return self.hidden(weighted), logits
