"""The quick model: the graph encoder's views under a closed-form head.

Ridge regression over a weighted sum of the views' kernels, around what the class names suggest.
The weights maximise the marginal likelihood, and the confidence is calibrated on leave-one-out
predictions, so no label is set aside.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.calibration import fit_sharpness, gain_and_bias, share_rows
from sitgraph_core.graph import Labels
from sitgraph_core.trust import fit_trust
from sitgraph_core.views import Views

# 1 would give each class the same weight in the fit, and 0 each label.
_BALANCE = 0.5
# The ridge must outweigh the rounding of a float32 sum over all labels.
_ROUNDING = 1e-5
_LABELS_AT_ONCE = 8192


@dataclass(frozen=True)
class Ridge:
    """A solved regression: scores = views.x @ weight.

    targets: [num_labels, num_classes]; label_weights: [num_labels]; covariance: [dim, dim].
    """

    weight: Tensor
    targets: Tensor
    label_weights: Tensor
    covariance: Tensor


class QuickModel:
    """Fitted on construction to `labels`, which must cover at least two classes.

    logits = views.x @ weight + bias. `name_heads` come from class_names.py.
    """

    def __init__(self, views: Views, labels: Labels, name_heads: Tensor) -> None:
        self.views, self.labels, self.name_heads = views, labels, name_heads
        self.num_classes = name_heads.shape[2]
        self.counts = labels.counts(self.num_classes)
        self.trust = fit_trust(views, labels, name_heads)
        self.view_scale = self.trust.scale(views)
        self._prior = torch.einsum("h,hdc->dc", self.trust.names, name_heads)

        ridge = self._ridge = self.solve(labels, self.counts[labels.classes] ** -_BALANCE)
        sample = views.x[share_rows(len(views.x))]
        gain, self.bias = gain_and_bias(sample @ ridge.weight, self.counts)
        self.weight = gain * ridge.weight

        x = views.x[labels.subjects]
        # views.x @ influence.T is how much of each label goes into each node's scores.
        self.influence = ridge.label_weights[:, None] * x @ ridge.covariance
        leverage = (x * self.influence).sum(dim=1, keepdim=True).clamp(max=1 - 1e-4)
        held_out = (x @ ridge.weight - leverage * ridge.targets) / (1 - leverage)
        self._held_out = gain * held_out + self.bias
        self.sharpness = fit_sharpness(self._held_out, labels.classes)

    @property
    def x(self) -> Tensor:
        return self.views.x

    @cached_property
    def probabilities(self) -> Tensor:
        """Calibrated: [num_nodes, num_classes]."""
        return (self.sharpness * (self.views.x @ self.weight + self.bias)).softmax(dim=1)

    @property
    def held_out_logits(self) -> Tensor:
        """What all the other labels say of each labelled node: [num_labels, num_classes]."""
        return self.sharpness * self._held_out

    @property
    def weights_by_name(self) -> dict[str, float]:
        """The views' weights, and the share of the scores' spread that the names account for."""
        x, weight = self.views.x, self._ridge.weight
        names = float((x @ self._prior).norm() / (x @ weight).norm().clamp(min=1e-6))
        weights = dict(zip(self.views.names, self.trust.views.tolist(), strict=True))
        return weights | {"class_names": min(1.0, names)}

    def text_only(self) -> QuickModel:
        """The same model without edges or features."""
        views = self.views.text_only()
        return QuickModel(views, self.labels, self.name_heads[:1, : views.x.shape[1]])

    def solve(self, labels: Labels, weights: Tensor, evidence: float = 1.0) -> Ridge:
        """Ridge regression on weighted labels, worth `evidence` times the experts' in all."""
        weights = weights * (evidence * len(self.labels) / weights.sum())
        scale = self.view_scale.double()
        targets = F.one_hot(labels.classes, self.num_classes).float()
        # Class sizes are left to the bias.
        targets = targets - weights @ targets / weights.sum()
        gram, moments = torch.zeros(len(scale), len(scale)), torch.zeros_like(self._prior)
        # In parts, since nearly every node may have a pseudo-label.
        for rows in torch.arange(len(labels)).split(_LABELS_AT_ONCE):
            x = self.views.x[labels.subjects[rows]]
            weighted = x.T * weights[rows]
            gram.addmm_(weighted, x)
            moments.addmm_(weighted, targets[rows] - x @ self._prior)
        noise = max(self.trust.noise, _ROUNDING * float(weights.sum()))
        gram = scale[:, None] * gram * scale + noise * torch.eye(len(scale))
        covariance = scale[:, None] * torch.cholesky_inverse(torch.linalg.cholesky(gram)) * scale
        learned = covariance @ moments.double()
        return Ridge(self._prior + learned.float(), targets, weights, covariance.float())
