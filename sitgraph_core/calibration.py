"""From a head's raw scores to probabilities that mean what they say."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.priors import most_probable
from sitgraph_core.sampling import fixed_sample

_SCORE_SPREAD = 1.6
_BIAS_SPREAD = 0.75
_SHARPNESS_SPREAD = 0.4
_HALF_SHARP_LABELS = 4
_MAX_SHARE_NODES = 4096
_CONFIDENCE_TOLERANCE = 0.005
_LOG_OF_ZERO = -1e6


def share_rows(num_nodes: int) -> Tensor:
    """Enough nodes to tell the predicted class shares, however large the graph."""
    return fixed_sample(num_nodes, _MAX_SHARE_NODES)


def gain_and_bias(scores: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Make logits, gain * scores + bias, from the scores of `share_rows`, [rows, num_classes].

    The bias moves the predicted class shares towards those of the labels' `counts`, as far as
    their number warrants. It keeps a rare class rare, and one without labels rarer still.
    """
    gain = _SCORE_SPREAD / scores[:, counts > 0].square().mean().sqrt().clamp(min=1e-6)
    logits = gain * scores

    def loss(bias: Tensor) -> Tensor:
        return -(counts * (logits + bias).log_softmax(dim=1).logsumexp(dim=0)).sum()

    return gain, most_probable(loss, torch.zeros(len(counts)), _BIAS_SPREAD)


def fit_sharpness(held_out_logits: Tensor, classes: Tensor) -> float:
    """The factor that calibrates the logits. The fewer the labels, the lower its prior."""

    def loss(log_sharpness: Tensor) -> Tensor:
        return F.cross_entropy(log_sharpness.exp() * held_out_logits, classes, reduction="sum")

    prior = torch.tensor(len(classes) / (len(classes) + _HALF_SHARP_LABELS)).log()
    return float(most_probable(loss, prior, _SHARPNESS_SPREAD).exp())


def tempered(probabilities: Tensor, calibrated: Tensor) -> Tensor:
    """Keep each answer, but be on average as confident as the calibrated model.

    A model trained on its own answers grows surer much faster than it grows more accurate.
    """
    logits = probabilities.log().clamp(min=_LOG_OF_ZERO)
    target = calibrated.amax(dim=1).mean()

    def sharpened(log_sharpness: Tensor) -> Tensor:
        return (log_sharpness.clamp(-4, 4).exp() * logits).softmax(dim=1)

    def loss(log_sharpness: Tensor) -> Tensor:
        gap = sharpened(log_sharpness).amax(dim=1).mean() - target
        return (gap / _CONFIDENCE_TOLERANCE).square()

    return sharpened(most_probable(loss, torch.zeros(()), spread=1.0))
