"""The quick model: the graph encoder's views under a closed-form head.

Ridge regression over a weighted sum of the views' kernels. The weights maximise the marginal
likelihood, and the confidence is calibrated on leave-one-out predictions, so no label is set aside.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.graph import Labels
from sitgraph_core.priors import most_probable
from sitgraph_core.views import Views

_PRIOR_NOISE = 0.5
_VIEW_WEIGHT_SPREAD = 0.65
_SCORE_SPREAD = 2.0
_BIAS_SPREAD = 1.0
_SHARPNESS_SPREAD = 0.4
# The marginal likelihood is cubic in the labels, and a few hundred settle a handful of weights.
_MAX_EVIDENCE_LABELS = 384
_MAX_SHARE_NODES = 20_000
_RULED_OUT = -1e4


class QuickModel:
    """Fitted on construction to `labels`, which must cover at least two classes.

    logits = views.x @ weight + bias. A class with no label yet gets probability 0.
    """

    def __init__(self, views: Views, labels: Labels, num_classes: int) -> None:
        self.views, self.labels = views, labels
        self._counts = labels.counts(num_classes)
        self.has_label = self._counts > 0
        targets = F.one_hot(labels.classes, num_classes)[:, self.has_label].double()
        self.view_weights, self._noise = _view_weights(
            views.x[labels.subjects], targets, len(views.names)
        )
        self.view_scale = self.view_weights.sqrt().repeat_interleave(views.rank).float()
        self.weight, self.bias, held_out = self.solve(labels, torch.ones(len(labels)))
        # Holding out the only label of a class says nothing about how the full model does.
        repeated = self._counts[labels.classes] > 1
        self._sharpness = _sharpness(held_out[repeated], labels.classes[repeated])

    def probabilities(self) -> Tensor:
        """Calibrated: [num_nodes, num_classes]."""
        return (self._sharpness * (self.views.x @ self.weight + self.bias)).softmax(dim=1)

    def solve(self, labels: Labels, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The head for these weighted labels, of classes that have an expert's label.

        Returns weight, [dim, num_classes]; bias; and each label's logits were it left out.
        """
        known = self.has_label
        targets = F.one_hot(labels.classes, len(known)).double()
        # Each class weighs the same here; `_class_bias` then restores how common each is.
        balance = weights / (weights.double() @ targets)[labels.classes]
        balance *= self._counts.sum() / known.sum()
        x = (self.views.x[labels.subjects] * self.view_scale).double()
        weight, held_out = _ridge(x, targets - known / known.sum(), balance, self._noise)
        weight = self.view_scale[:, None] * weight.float()

        scores = (self.views.x[_sample(len(self.views.x), _MAX_SHARE_NODES)] @ weight)[:, known]
        gain = _SCORE_SPREAD / scores.square().mean().sqrt().clamp(min=1e-6)
        bias = torch.full((len(known),), _RULED_OUT)
        bias[known] = _class_bias(gain * scores, self._counts[known])
        return gain * weight, bias, gain * held_out.float() + bias


def _sample(size: int, limit: int) -> Tensor:
    return torch.randperm(size, generator=torch.Generator().manual_seed(0))[:limit]


def _view_weights(x: Tensor, targets: Tensor, num_views: int) -> tuple[Tensor, float]:
    """The views' weights, which sum to 1, and the noise variance beside them."""
    rows = _sample(len(x), _MAX_EVIDENCE_LABELS)
    x, targets = x[rows].double(), targets[rows] - targets[rows].mean(0)
    size, free_outputs = len(rows), targets.shape[1] - 1
    identity = torch.eye(size, dtype=torch.double)
    kernels = torch.stack([view @ view.T for view in x.chunk(num_views, dim=1)] + [identity])

    def loss(log_weights: Tensor) -> Tensor:
        # The constant kernel absorbs class sizes, and the overall scale is profiled out.
        kernel = torch.einsum("v,vij->ij", log_weights.clamp(-9, 9).exp(), kernels) + 1
        factor = torch.linalg.cholesky(kernel)
        misfit = (targets * torch.cholesky_solve(targets, factor)).sum().clamp(min=1e-12)
        return free_outputs * (size / 2 * misfit.log() + factor.diagonal().log().sum())

    prior = torch.tensor([1 / num_views] * num_views + [_PRIOR_NOISE], dtype=torch.double)
    weights = most_probable(loss, prior.log(), _VIEW_WEIGHT_SPREAD).exp()
    weights = weights / weights[:-1].sum()
    return weights[:-1], float(weights[-1])


def _ridge(x: Tensor, targets: Tensor, balance: Tensor, noise: float) -> tuple[Tensor, Tensor]:
    """Weighted ridge regression: its weights, and each row's prediction without that row."""
    weighted = x.T * balance
    gram = weighted @ x + noise * torch.eye(x.shape[1], dtype=x.dtype)
    solved = torch.cholesky_solve(weighted, torch.linalg.cholesky(gram))
    weight = solved @ targets
    leverage = (x * solved.T).sum(dim=1, keepdim=True)
    return weight, (x @ weight - leverage * targets) / (1 - leverage)


def _class_bias(logits: Tensor, counts: Tensor) -> Tensor:
    """Move the predicted class shares towards the labels', as far as their number warrants."""

    def loss(bias: Tensor) -> Tensor:
        return -(counts * (logits + bias).log_softmax(dim=1).logsumexp(dim=0)).sum()

    return most_probable(loss, torch.zeros(len(counts)), _BIAS_SPREAD)


def _sharpness(logits: Tensor, classes: Tensor) -> float:
    def loss(log_sharpness: Tensor) -> Tensor:
        return F.cross_entropy(log_sharpness.exp() * logits, classes, reduction="sum")

    return float(most_probable(loss, torch.zeros(()), _SHARPNESS_SPREAD).exp())
