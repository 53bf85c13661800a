"""The optimiser of every stage, and the contrastive loss of those that generate nothing."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor, nn

Rates = Sequence[tuple[float, Iterable[Tensor]]]


def descend(step: Callable[[], None], steps: int, rates: Rates) -> None:
    """Adam over the parameters at each rate, which falls to zero over the second half.

    `step` accumulates one batch's gradient.
    """
    groups = [{"params": list(parameters), "lr": rate} for rate, parameters in rates]
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.95), fused=True)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min(1, 2 - 2 * done / steps)
    )
    for _ in range(steps):
        optimizer.zero_grad()
        step()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()


def contrastive_loss(logits: Tensor, positives: Tensor | None = None) -> Tensor:
    """InfoNCE over rows and over columns. By default the `positives` are on the diagonal."""
    if positives is None:
        positives = torch.eye(len(logits), device=logits.device)

    def along(dim: int) -> Tensor:
        return -(logits.log_softmax(dim) * positives).sum() / positives.sum()

    return (along(0) + along(1)) / 2
