"""Experts' labels that the rest of the evidence contradicts."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.graph import Labels
from sitgraph_core.quick import QuickModel
from sitgraph_core.sampling import fixed_sample

_TEXT_SHARE = 0.35
_BACKGROUND_NODES = 1024


@dataclass(frozen=True)
class Suspect:
    """The probabilities are those of models that have every label but this one."""

    node: int
    given: int
    given_probability: float
    suggested: int
    suggested_probability: float


def find_suspects(quick: QuickModel, limit: int) -> list[Suspect]:
    """Worst first. The only label of a class has nothing to be checked against."""
    labels = quick.labels
    held_out = quick.held_out_logits.lerp(_by_whole_text(quick), _TEXT_SHARE).softmax(dim=1)
    given = held_out.gather(1, labels.classes[:, None])[:, 0]
    best, suggested = held_out.max(dim=1)
    rows = ((suggested != labels.classes) & (quick.counts[labels.classes] > 1)).nonzero()[:, 0]
    rows = rows[given[rows].argsort(stable=True)[:limit]]
    columns = (labels.subjects, labels.classes, given, suggested, best)
    return [Suspect(*row) for row in zip(*(c[rows].tolist() for c in columns), strict=True)]


def _by_whole_text(quick: QuickModel) -> Tensor:
    """A second judge, which reads the text vectors unreduced, as an expert judged only the text."""
    views, labels = quick.views, quick.labels
    vectors = views.text_vectors[
        torch.cat([labels.subjects, fixed_sample(len(views.x), _BACKGROUND_NODES)])
    ].float()
    whole = replace(views, names=["text"], x=F.normalize(vectors - vectors.mean(dim=0)))
    no_names = torch.zeros(0, vectors.shape[1], quick.num_classes)
    renumbered = Labels(torch.arange(len(labels)), labels.classes)
    return QuickModel(whole, renumbered, no_names).held_out_logits
