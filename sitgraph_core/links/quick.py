"""The quick model for pairs: logistic regression on their features."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.examples import Examples, Head
from sitgraph_core.graph import Labels
from sitgraph_core.links.features import NAMES
from sitgraph_core.priors import most_probable

# Before any label, likeness and nearness of every kind speak for a link, and a degree for nothing.
_PRIOR = torch.tensor([0.0 if name.endswith("degree") else 0.5 for name in NAMES])
_SPREAD, _INTERCEPT_SPREAD = 1.0, 4.0
# Pseudo-labels are many but not independent: together they count as this many times the labels.
_EVIDENCE = 1.0


class PairModel:
    """Fitted on construction. x: [num_pairs, len(NAMES)]."""

    def __init__(self, x: Tensor, labels: Labels) -> None:
        self.x, self.labels = x, labels
        self.view_scale = torch.full((len(NAMES),), 1 / len(NAMES))
        self._slopes = _regress(x[labels.subjects], labels.classes, torch.ones(len(labels)), _PRIOR)
        self.weight, self.bias = _head(self._slopes)

    @cached_property
    def probabilities(self) -> Tensor:
        return (self.x @ self.weight + self.bias).softmax(dim=1)

    @property
    def weights_by_name(self) -> dict[str, float]:
        return dict(zip(NAMES, self._slopes[:-1].tolist(), strict=True))

    def student(self, examples: Examples) -> Head:
        """Pseudo-labels may turn the boundary, but only labels place it and say how sharp it is."""
        labels = examples.labels
        is_pseudo = ~torch.isin(labels.subjects, self.labels.subjects)
        share = (_EVIDENCE * len(self.labels) / examples.weights[is_pseudo].sum()).clamp(max=1)
        weights = examples.weights.where(~is_pseudo, share * examples.weights)
        slopes = _regress(self.x[labels.subjects], labels.classes, weights, _PRIOR)[:-1]
        scores = self.x[self.labels.subjects] @ slopes[:, None]
        gain, intercept = _regress(
            scores, self.labels.classes, torch.ones(len(scores)), torch.ones(1)
        )
        return _head(torch.cat([gain * slopes, intercept[None]]))


def _regress(x: Tensor, classes: Tensor, weights: Tensor, prior: Tensor) -> Tensor:
    """The slopes, and last the intercept."""
    centre = weights @ x / weights.sum().clamp(min=1)
    rows = F.pad(x - centre, (0, 1), value=_INTERCEPT_SPREAD / _SPREAD)

    def loss(found: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(
            rows @ found, classes.float(), weights, reduction="sum"
        )

    found = most_probable(loss, F.pad(prior, (0, 1)), _SPREAD, steps=100)
    intercept = found[-1:] * _INTERCEPT_SPREAD / _SPREAD - centre @ found[:-1]
    return torch.cat([found[:-1], intercept])


def _head(slopes: Tensor) -> Head:
    """The class `unlinked` has the logit 0."""
    both = F.pad(slopes[:, None], (1, 0))
    return Head(both[:-1], both[-1])
