"""Which responses become pseudo-labels, and how much they count beside the experts' labels."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Examples, Responses
from sitgraph_core.graph import Labels

_KEPT_SHARE = 0.7
_EXPERT_WEIGHT = 0.25


class Policy(Protocol):
    def examples(self, labels: Labels, pseudo_labels: Labels) -> Examples: ...

    def pseudo_labels(self, responses: Responses, labels: Labels, previous: Labels) -> Labels: ...


def _confident(responses: Responses, threshold: float) -> Labels:
    """Equation 4."""
    everything = Labels(torch.arange(len(responses)), responses.classes)
    return everything[responses.confidence > threshold]


@dataclass(frozen=True)
class Paper:
    """Lines 9 and 10 of Algorithm 1: a confident response joins D_L for good, as an equal."""

    threshold: float

    def examples(self, labels: Labels, pseudo_labels: Labels) -> Examples:
        both = labels + pseudo_labels
        return Examples(both, torch.ones(len(both)))

    def pseudo_labels(self, responses: Responses, labels: Labels, previous: Labels) -> Labels:
        return previous + _confident(responses, self.threshold).without(labels + previous)


@dataclass(frozen=True)
class Guarded:
    """Keeps self-training from feeding on its own mistakes.

    Pseudo-labels are chosen afresh each round, class by class so that an easy class cannot crowd
    out the others, and only where `second_opinion`, [num_subjects, num_classes], agrees.
    """

    threshold: float
    second_opinion: Tensor

    def examples(self, labels: Labels, pseudo_labels: Labels) -> Examples:
        # Labels that arrived since these were chosen may have changed the second opinion.
        pseudo_labels = self._agreed(pseudo_labels)
        weights = [
            torch.full((len(labels),), _EXPERT_WEIGHT / len(labels)),
            torch.full((len(pseudo_labels),), (1 - _EXPERT_WEIGHT) / max(1, len(pseudo_labels))),
        ]
        return Examples(labels + pseudo_labels, torch.cat(weights))

    def pseudo_labels(self, responses: Responses, labels: Labels, previous: Labels) -> Labels:
        candidates = self._agreed(_confident(responses, self.threshold).without(labels))
        support = (responses.probabilities + self.second_opinion)[
            candidates.subjects, candidates.classes
        ]
        answered = responses.classes[~responses.confidence.isnan()]
        quotas = (_KEPT_SHARE * answered.bincount(minlength=1)).ceil().long().tolist()
        ranked = candidates[support.argsort(descending=True, stable=True)]
        kept = [(ranked.classes == k).nonzero()[:quota, 0] for k, quota in enumerate(quotas)]
        return ranked[torch.cat(kept)]

    def _agreed(self, labels: Labels) -> Labels:
        return labels[self.second_opinion[labels.subjects].argmax(dim=1) == labels.classes]
