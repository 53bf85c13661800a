"""What pseudo-labels teach in closed form: a new head over the views, and every word's leaning.

A student that sees only what its teacher saw learns to copy it. Thousands of pseudo-labels, unlike
a few dozen labels, can support a weight for each word, and that opinion errs on other nodes.
"""

import torch
from scipy.sparse import csr_array
from torch import Tensor

from sitgraph_core.calibration import gain_and_bias, share_rows
from sitgraph_core.examples import Examples, Head
from sitgraph_core.quick import QuickModel

# Pseudo-labels are many but not independent: together they count as this many times the labels.
_EVIDENCE = 3.0
_SMOOTHING = 0.5


def learn(quick: QuickModel, examples: Examples) -> Head:
    views, labels = quick.views, examples.labels
    weights = examples.shared_with_experts(quick.labels)
    totals = torch.zeros(quick.num_classes).index_add(0, labels.classes, weights)
    weight = quick.solve(labels, weights / totals[labels.classes], _EVIDENCE).weight
    weight = weight / _spread(views.x @ weight)

    memberships = torch.zeros(len(views.x), quick.num_classes)
    memberships[labels.subjects, labels.classes] = examples.weights
    words = _word_scores(views.words, memberships)
    words = words / _spread(words)
    rows = share_rows(len(views.x))
    gain, bias = gain_and_bias(views.x[rows] @ weight + words[rows], quick.counts)
    return Head(gain * weight, gain * words + bias)


def _word_scores(words: csr_array, memberships: Tensor) -> Tensor:
    """Naive Bayes with classes of equal size, each node scored without its own membership."""

    def product(matrix: csr_array, dense: Tensor) -> Tensor:
        return torch.from_numpy(matrix @ dense.numpy())

    totals = product(words.T, memberships).sum(dim=0)
    present = totals > 0
    if not present.any():
        return torch.zeros_like(memberships)
    memberships = (memberships * totals[present].mean() / totals)[:, present]
    counts = product(words.T, memberships) + _SMOOTHING
    # To first order, which is enough to stop a rare word from echoing its node's pseudo-label.
    own = memberships * product(words.power(2), 1 / counts)
    known = product(words, counts.log()) - own
    known = known - known.mean(dim=1, keepdim=True)
    scores = torch.zeros(len(known), len(present))
    scores[:, present] = known - known.mean(dim=0)
    return scores


def _spread(scores: Tensor) -> Tensor:
    return scores.square().mean().sqrt().clamp(min=1e-3)
