"""Fits a few numbers to a few labels, where only a prior keeps them from running away."""

from collections.abc import Callable

import torch
from torch import Tensor


@torch.enable_grad()
def most_probable(
    loss: Callable[[Tensor], Tensor], mean: Tensor, spread: float, steps: int = 20
) -> Tensor:
    """Minimise the negative log-likelihood `loss` under a normal prior around `mean`."""
    value = mean.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([value], max_iter=steps, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        total = loss(value) + ((value - mean) / spread).square().sum() / 2
        total.backward()
        return total

    optimizer.step(closure)
    return value.detach()
