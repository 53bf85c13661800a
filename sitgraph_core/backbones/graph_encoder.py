"""Θ_g: the trained half of the graph encoder."""

from torch import Tensor, nn

from sitgraph_core.backbones.base import Examples
from sitgraph_core.quick import QuickModel


class GraphEncoder(nn.Module):
    """Equation 1 with its message passing done ahead (views.py), so a step needs only its own rows.

    H = σ(XΘ) over the propagated views X. The class logits are a closed-form head plus a trained
    correction that starts at zero, so tuning begins at the quick model's accuracy.
    """

    def __init__(self, quick: QuickModel, hidden_channels: int) -> None:
        super().__init__()
        self._quick = quick
        in_channels, num_classes = quick.weight.shape
        self.view_scale = nn.Buffer(quick.view_scale.clone())
        self.head_weight = nn.Buffer(quick.weight.clone())
        self.head_bias = nn.Buffer(quick.bias.clone())
        self.hidden = nn.Sequential(nn.Linear(in_channels, hidden_channels), nn.GELU())
        self.correction = nn.Linear(in_channels, num_classes, bias=False)
        nn.init.zeros_(self.correction.weight)

    def solve_head(self, examples: Examples) -> None:
        """Take in all of D_L at once, which a few steps through a language model could not."""
        weight, bias, _ = self._quick.solve(examples.labels, examples.weights)
        self.view_scale.copy_(self._quick.view_scale)
        self.head_weight.copy_(weight)
        self.head_bias.copy_(bias)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """x: [batch, in_channels]; returns H, [batch, hidden_channels], and the class logits."""
        weighted = x * self.view_scale
        logits = x @ self.head_weight + self.head_bias + self.correction(weighted)
        return self.hidden(weighted), logits
