"""What Algorithm 1 asks of a model."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from sitgraph_core.graph import Labels


@dataclass(frozen=True)
class Examples:
    """D_L: labels and pseudo-labels, with the weight of each in the loss, [num_labels]."""

    labels: Labels
    weights: Tensor


@dataclass(frozen=True)
class Responses:
    """A backbone's answers for every subject.

    probabilities: [num_subjects, num_classes], over the closed set of answers;
    confidence: [num_subjects], c of equation 3, or NaN where no language model answered.
    """

    probabilities: Tensor
    confidence: Tensor

    def __len__(self) -> int:
        return len(self.probabilities)

    @property
    def classes(self) -> Tensor:
        return self.probabilities.argmax(dim=1)

    def confidence_in(self, labels: Labels) -> Tensor:
        """c for the answers in `labels`, which need not be the ones that were chosen."""
        rows = self.probabilities[labels.subjects]
        odds = rows[torch.arange(len(labels)), labels.classes] / rows.amax(dim=1)
        return self.confidence[labels.subjects] + odds.clamp(min=1e-30).log()


class Backbone(Protocol):
    """A model over subjects numbered from 0. It is built knowing what they are: nodes or pairs."""

    def pretrain(self) -> None:
        """Run the stages that need no labels. Loading saved weights takes the place of this."""

    def fit(self, examples: Examples) -> None:
        """Fine-tune, starting from the present weights (section 3.2)."""

    def predict(self) -> Responses:
        """Answer for every subject, changing no weight (section 3.3)."""

    def state_dict(self) -> dict[str, Tensor]: ...

    def load_state_dict(self, weights: dict[str, Tensor]) -> None: ...

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        """The work that one round will report to its `Progress`."""
