"""From a backbone's responses to the predictions that users see."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.calibration import tempered
from sitgraph_core.config import Config
from sitgraph_core.examples import Responses

QUICK = "quick"
_QUICK_SHARE = 0.25


def blended(own: Tensor, quick: Tensor, config: Config) -> Tensor:
    return own.lerp(quick, _QUICK_SHARE) if config.blend else own


def model_name(config: Config, stand_in: str | None = None) -> str:
    """What scored a subject: the backbone, or the linear head that stands in for it."""
    return config.backbone + (f"-{stand_in}" if stand_in else "") + config.blend * f"+{QUICK}"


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
    def quick(cls, probabilities: Tensor) -> Predictions:
        size = len(probabilities)
        return cls(probabilities, torch.full((size,), torch.nan), [QUICK] * size)

    @classmethod
    def of_round(
        cls, responses: Responses, quick: Tensor, config: Config, stand_in: str
    ) -> Predictions:
        probabilities = blended(responses.probabilities, quick, config)
        answered, unanswered = model_name(config), model_name(config, stand_in)
        return cls(
            tempered(probabilities, quick),
            responses.confidence,
            [
                unanswered if missing else answered
                for missing in responses.confidence.isnan().tolist()
            ],
        )
