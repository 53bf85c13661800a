"""From a backbone's responses to the predictions that users see."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Responses
from sitgraph_core.config import Config
from sitgraph_core.priors import most_probable

QUICK = "quick"
_MIN_AGREEMENT = 0.8
_CONFIDENCE_TOLERANCE = 0.005
_LOG_OF_ZERO = -1e6


@dataclass(frozen=True)
class Predictions:
    """probabilities: [num_nodes, num_classes]; sit_confidence: [num_nodes], NaN without an LM."""

    probabilities: Tensor
    sit_confidence: Tensor
    models: list[str]

    @classmethod
    def quick(cls, probabilities: Tensor) -> "Predictions":
        size = len(probabilities)
        return cls(probabilities, torch.full((size,), torch.nan), [QUICK] * size)

    @classmethod
    def of_round(cls, responses: Responses, quick: Tensor, config: Config) -> "Predictions":
        probabilities, suffix = responses.probabilities, ""
        if config.blend:
            probabilities, suffix = (probabilities + quick) / 2, f"+{QUICK}"
        answered, unanswered = config.backbone + suffix, f"{config.backbone}-encoder{suffix}"
        return cls(
            _tempered(probabilities, quick),
            responses.confidence,
            [
                unanswered if missing else answered
                for missing in responses.confidence.isnan().tolist()
            ],
        )


def _tempered(probabilities: Tensor, calibrated: Tensor) -> Tensor:
    """Keep each answer, but be on average as confident as the calibrated model.

    A model trained on its own answers grows surer much faster than it grows more accurate.
    """
    logits = probabilities.log().clamp(min=_LOG_OF_ZERO)
    target = calibrated.amax(dim=1).mean()

    def tempered(log_sharpness: Tensor) -> Tensor:
        return (log_sharpness.clamp(-4, 4).exp() * logits).softmax(dim=1)

    def loss(log_sharpness: Tensor) -> Tensor:
        gap = tempered(log_sharpness).amax(dim=1).mean() - target
        return (gap / _CONFIDENCE_TOLERANCE).square()

    return tempered(most_probable(loss, torch.zeros(()), spread=1.0))


def objection(probabilities: Tensor, quick: Tensor) -> str | None:
    """Why a round should not be served, if there is a reason.

    A sound round moves the doubtful nodes. One that has collapsed or drifted also overturns those
    that the quick model is surest of. Each class counts the same, so a rare one cannot vanish.
    """
    confidence, quick_classes = quick.max(dim=1)
    agrees = probabilities.argmax(dim=1) == quick_classes
    shares = []
    for chosen in quick_classes.unique():
        members = quick_classes == chosen
        surest = members & (confidence >= confidence[members].median())
        shares.append(agrees[surest].float().mean())
    agreement = float(torch.stack(shares).mean())
    if agreement >= _MIN_AGREEMENT:
        return None
    return (
        f"The round agrees with only {agreement:.0%} of the quick model's surest predictions, "
        f"averaged over classes, and needs {_MIN_AGREEMENT:.0%}."
    )
