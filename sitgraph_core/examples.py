"""What goes into a model and what comes out of it."""

from dataclasses import dataclass
from typing import NamedTuple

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


class Head(NamedTuple):
    """logits = x @ weight + offsets, where offsets is one row, or a row for each subject."""

    weight: Tensor
    offsets: Tensor

    def logits(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.offsets
