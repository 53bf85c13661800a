"""How far the labels bear out each view and the class names, by marginal likelihood."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.graph import Labels
from sitgraph_core.priors import most_probable
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.views import OWN_VIEWS, SIMILAR_TEXT, Views

_PRIOR_NOISE = 0.5
_OWN_SHARE, _KIND_SHARE, _SIMILAR_SHARE = 0.4, 0.3, 0.17
# Copies of one text, all labelled alike, would otherwise suggest no noise and a singular fit.
_MIN_NOISE = 0.01
_VIEW_SPREAD, _KIND_SPREAD = 0.75, 1.0
_NAME_MEAN, _NAME_SPREAD = 0.03, 0.1
# The marginal likelihood is cubic in the labels, and a few hundred settle a handful of weights.
_MAX_LABELS = 384


@dataclass(frozen=True)
class Trust:
    """views: [num_views], which sum to 1; noise: the variance beside them; names: [heads]."""

    views: Tensor
    noise: float
    names: Tensor

    @classmethod
    def prior(cls, views: Views) -> Trust:
        """A node's own views keep their share however many come over its edges."""
        own = torch.tensor([name in OWN_VIEWS for name in views.names])
        similar = torch.tensor([kind == SIMILAR_TEXT for kind in views.kinds])
        by_kind = torch.tensor([bool(kind) for kind in views.kinds]) & ~similar
        kind_share = _KIND_SHARE if by_kind.any() else 0
        weights = torch.zeros(len(views.names))
        for chosen, share in [
            (own, _OWN_SHARE),
            (similar, _SIMILAR_SHARE),
            (by_kind, kind_share),
            (~(own | similar | by_kind), 1 - _OWN_SHARE - kind_share),
        ]:
            weights[chosen] = share / chosen.sum()
        return cls(weights / weights.sum(), _PRIOR_NOISE, torch.zeros(0))

    def scale(self, views: Views) -> Tensor:
        """For each column of `views.x`, so that inner products are the weighted kernel."""
        return self.views.sqrt().repeat_interleave(views.rank)


def fit_trust(views: Views, labels: Labels, name_heads: Tensor) -> Trust:
    """A Gaussian process whose kernel sums the views and whose mean sums the `name_heads`."""
    labels = labels[fixed_sample(len(labels), _MAX_LABELS)]
    seen, classes = labels.classes.unique(return_inverse=True)
    x, size, count = views.x[labels.subjects], len(labels), len(views.names) + 1
    targets = F.one_hot(classes).double()
    targets = targets - targets.mean(dim=0)
    guesses = (x @ name_heads[:, :, seen]).double()
    guesses = guesses - guesses.mean(dim=2, keepdim=True)
    kernels = [view @ view.T for view in x.double().split(views.rank, dim=1)]
    stacked = torch.stack([*kernels, torch.eye(size, dtype=torch.double)])
    prior = Trust.prior(views)
    log_prior = torch.cat([prior.views, torch.tensor([prior.noise])]).double().log()
    # The views of one kind rise and fall together, so that few labels can judge the kind.
    kinds = sorted(set(views.kinds) - {"", SIMILAR_TEXT})
    of_kind = torch.tensor([[own == kind for kind in kinds] for own in [*views.kinds, ""]]).double()
    sizes = [count, len(kinds), len(name_heads)]

    def unpacked(deviations: Tensor) -> tuple[Tensor, Tensor]:
        by_view, by_kind, by_name = deviations.split(sizes)
        log_weights = log_prior + _VIEW_SPREAD * by_view + _KIND_SPREAD * of_kind @ by_kind
        return log_weights.clamp(-9, 9).exp(), _NAME_MEAN + _NAME_SPREAD * by_name

    def loss(deviations: Tensor) -> Tensor:
        weights, names = unpacked(deviations)
        residuals = targets - torch.einsum("h,hic->ic", names, guesses)
        # The constant kernel absorbs class sizes, and the overall scale is profiled out.
        factor = torch.linalg.cholesky(torch.einsum("v,vij->ij", weights, stacked) + 1)
        misfit = (residuals * torch.cholesky_solve(residuals, factor)).sum().clamp(min=1e-12)
        return (len(seen) - 1) * (size / 2 * misfit.log() + factor.diagonal().log().sum())

    start = torch.zeros(sum(sizes), dtype=torch.double)
    weights, names = unpacked(most_probable(loss, start, spread=1.0))
    weights = weights / weights[:-1].sum()
    noise = max(float(weights[-1]), _MIN_NOISE)
    # Names that mislead are ignored, not reversed: a few labels are too thin a ground for that.
    return Trust(weights[:-1].float(), noise, names.clamp(min=0).float())
