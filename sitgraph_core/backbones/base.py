"""What Algorithm 1 asks of a model."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from sitgraph_core.graph import Labels

_EXPERT_SHARE = 0.25


@dataclass(frozen=True)
class Examples:
    """D_L: labels and pseudo-labels, with the weight of each in the loss, [num_labels]."""

    labels: Labels
    weights: Tensor

    def shared_with_experts(self, experts: Labels) -> Tensor:
        """The weights, raised for the experts' labels until they have their share of the total."""
        is_expert = torch.isin(self.labels.subjects, experts.subjects)
        wanted = _EXPERT_SHARE / (1 - _EXPERT_SHARE) * self.weights[~is_expert].sum()
        return self.weights.where(
            ~is_expert, self.weights * (wanted / self.weights[is_expert].sum()).clamp(min=1)
        )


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
        """Run the stages that need no labels. Resuming takes the place of this."""

    def fit(self, examples: Examples) -> None:
        """Fine-tune, starting from the present weights (section 3.2)."""

    def predict(self) -> Responses:
        """Answer for every subject, changing no weight (section 3.3)."""

    def state_dict(self) -> dict[str, Tensor]: ...

    def resume(self, weights: dict[str, Tensor]) -> bool:
        """Load a `state_dict` and return True, unless it was made for other shapes."""

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        """The work that one round will report to its `Progress`."""
