"""Linear heads that answer as a served model does. A head is [1 + dim, num_classes], bias first."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.priors import most_probable

_RIDGE = 4.0
_LEAST_PROBABILITY = 1e-6
_SHARPNESS_SPREAD = 0.5
_MAX_CALIBRATION_CELLS = 100_000


def centred_logits(probabilities: Tensor) -> Tensor:
    logits = probabilities.float().clamp(min=_LEAST_PROBABILITY).log()
    return logits - logits.mean(dim=1, keepdim=True)


def applied(head: Tensor, x: Tensor) -> Tensor:
    """A head reads as many of the first columns of `x` as it has weights for."""
    return head[0] + x[:, : len(head) - 1] @ head[1:]


def imitate(x: Tensor, served: Tensor, prior: Tensor) -> Tensor:
    """Ridge regression of the `served` probabilities' logits, around the narrower head `prior`.

    A temperature makes it only as sure as its leave-one-out answers deserve.
    """
    x, logits = F.pad(x, (1, 0), value=1), centred_logits(served)
    prior = F.pad(prior, (0, 0, 0, x.shape[1] - len(prior)))
    factor = torch.linalg.cholesky((x.T @ x).double() + _RIDGE * torch.eye(x.shape[1]))
    head = prior + torch.cholesky_solve((x.T @ (logits - x @ prior)).double(), factor).float()

    x, logits, served = (
        rows[: _MAX_CALIBRATION_CELLS // served.shape[1]] for rows in (x, logits, served)
    )
    whitened = torch.linalg.solve_triangular(factor.float(), x.T, upper=False)
    leverage = whitened.square().sum(dim=0)[:, None].clamp(max=1 - 1e-3)
    held_out = (x @ head - leverage * logits) / (1 - leverage)

    def loss(log_sharpness: Tensor) -> Tensor:
        sharpened = log_sharpness.clamp(-4, 4).exp() * held_out
        return -(served * sharpened.log_softmax(dim=1)).sum()

    sharpness = most_probable(loss, torch.zeros(()), _SHARPNESS_SPREAD, steps=6).clamp(-4, 4).exp()
    return sharpness * head
