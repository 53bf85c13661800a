"""Which responses become pseudo-labels, and how much they count beside the experts' labels."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Backbone
from sitgraph_core.examples import Examples, Responses
from sitgraph_core.graph import Labels

_KEPT_SHARE = 0.8


class Policy(Protocol):
    def start(self, labels: Labels, previous: Labels, *, same_labels: bool) -> Labels:
        """The pseudo-labels to begin a round with, given those that the last one left."""

    def examples(self, labels: Labels, pseudo_labels: Labels) -> Examples: ...

    def pseudo_labels(self, responses: Responses, labels: Labels, previous: Labels) -> Labels: ...


def _everything(classes: Tensor) -> Labels:
    return Labels(torch.arange(len(classes)), classes)


def _confident(responses: Responses, threshold: float) -> Labels:
    """Equation 4."""
    return _everything(responses.classes)[responses.confidence > threshold]


@dataclass(frozen=True)
class Paper:
    """Lines 9 and 10 of Algorithm 1: a confident response joins D_L for good, as an equal."""

    threshold: float

    def start(self, labels: Labels, previous: Labels, *, same_labels: bool) -> Labels:
        # A correction can take a class's last label, and its pseudo-labels go with it.
        return previous[torch.isin(previous.classes, labels.classes)].without(labels)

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

    A backbone that starts from nothing is at first sure only of what it already knows. If it is
    `tutored`, it also learns from the second opinion's surest answers in every round.
    """

    threshold: float
    second_opinion: Tensor
    tutored: bool = False

    def start(self, labels: Labels, previous: Labels, *, same_labels: bool) -> Labels:
        if same_labels and not self.tutored:
            return previous
        answers = self.second_opinion.argmax(dim=1)
        surest = _surest(_everything(answers).without(labels), self.second_opinion, answers)
        # New labels may contradict any of the old choices, or reveal a class that they lack.
        return previous + surest.without(previous) if same_labels else surest

    def examples(self, labels: Labels, pseudo_labels: Labels) -> Examples:
        pseudo_labels = self._agreed(pseudo_labels)
        support = self.second_opinion[pseudo_labels.subjects, pseudo_labels.classes]
        return Examples(labels + pseudo_labels, torch.cat([torch.ones(len(labels)), support**2]))

    def pseudo_labels(self, responses: Responses, labels: Labels, previous: Labels) -> Labels:
        candidates = self._agreed(_confident(responses, self.threshold).without(labels))
        answers = responses.classes[~responses.confidence.isnan()]
        return _surest(candidates, responses.probabilities + self.second_opinion, answers)

    def _agreed(self, labels: Labels) -> Labels:
        return labels[self.second_opinion[labels.subjects].argmax(dim=1) == labels.classes]


def choose_policy(backbone: Backbone) -> Policy:
    threshold = backbone.setup.config.threshold
    if backbone.setup.as_written:
        return Paper(threshold)
    return Guarded(
        threshold, backbone.task.quick.probabilities, not backbone.starts_from_quick_model
    )


def _surest(candidates: Labels, support: Tensor, answers: Tensor) -> Labels:
    """The best supported candidates of each class, up to a share of that class's `answers`."""
    quotas = (_KEPT_SHARE * answers.bincount(minlength=1)).ceil().long().tolist()
    order = support[candidates.subjects, candidates.classes].argsort(descending=True, stable=True)
    ranked = candidates[order]
    kept = [(ranked.classes == k).nonzero()[:quota, 0] for k, quota in enumerate(quotas)]
    return ranked[torch.cat(kept)]
