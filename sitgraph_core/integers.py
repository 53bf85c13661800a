"""Linear layers in 8-bit integers, which a processor multiplies twice as fast as float32."""

from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor, nn

# Without VNNI, two products are summed in 16 bits. With a bit less in the weights they always fit.
_WEIGHT_LEVELS, _INPUT_LEVELS = 63, 127
_INPUT_ZERO = 128
# As a share of how far the vectors of unrelated texts lie from their mean.
_MAX_ERROR = 0.15


class IntegerLinear(nn.Module):
    """Stands in for `layer` where no gradient is needed.

    Each token is rounded on a scale of its own, so its result does not depend on its batch.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        # Some models ask their layers' weights for the number format.
        self.weight, self.bias = layer.weight, layer.bias
        steps = _steps(layer.weight.detach(), _WEIGHT_LEVELS)
        rounded = (layer.weight.detach() / steps).round().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._rounded = packed, steps.flatten(), torch.zeros(len(steps), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        steps = _steps(x, _INPUT_LEVELS)
        # The conversion cuts off, so the half makes it round.
        rounded = (x * steps.reciprocal()).add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        plain_floats = None, 1.0, 0, torch.float32, "none", (), ""
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _INPUT_ZERO, *self._rounded, *plain_floats
        ).mul_(steps)
        return product if self.bias is None else product.add_(self.bias)


def _steps(rows: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(rows.amax(dim=-1, keepdim=True), -rows.amin(dim=-1, keepdim=True))
    return (largest / levels).clamp(min=torch.finfo(rows.dtype).tiny)


def use_integers_if_faithful(model: nn.Module, sample_vectors: Callable[[], Tensor]) -> None:
    """A few huge activations leave some models nothing to round the others by, so it is tried."""
    layers = {name: layer for name, layer in model.named_modules() if type(layer) is nn.Linear}
    exact = sample_vectors()
    # A model may also ask a layer for what its stand-in lacks.
    with suppress(AttributeError, RuntimeError):
        for name, layer in layers.items():
            model.set_submodule(name, IntegerLinear(layer))
        if (sample_vectors() - exact).norm() < _MAX_ERROR * (exact - exact.mean(dim=0)).norm():
            return
    for name, layer in layers.items():
        model.set_submodule(name, layer)
