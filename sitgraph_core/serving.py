"""From a backbone's responses to the predictions that users see."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Responses
from sitgraph_core.calibration import tempered
from sitgraph_core.config import Config

QUICK = "quick"
_QUICK_SHARE = 0.25


@dataclass(frozen=True)
class Predictions:
    """probabilities: [num_nodes, num_classes]; sit_confidence: [num_nodes], NaN without an LM."""

    probabilities: Tensor
    sit_confidence: Tensor
    models: list[str]

    @property
    def classes(self) -> Tensor:
        return self.probabilities.argmax(dim=1)

    @classmethod
    def quick(cls, probabilities: Tensor) -> "Predictions":
        size = len(probabilities)
        return cls(probabilities, torch.full((size,), torch.nan), [QUICK] * size)

    @classmethod
    def of_round(cls, responses: Responses, quick: Tensor, config: Config) -> "Predictions":
        probabilities, suffix = responses.probabilities, ""
        if config.blend:
            probabilities, suffix = probabilities.lerp(quick, _QUICK_SHARE), f"+{QUICK}"
        answered, unanswered = config.backbone + suffix, f"{config.backbone}-encoder{suffix}"
        return cls(
            tempered(probabilities, quick),
            responses.confidence,
            [
                unanswered if missing else answered
                for missing in responses.confidence.isnan().tolist()
            ],
        )
