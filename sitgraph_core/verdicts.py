"""Judging a round with no labels to spare: is it sound, and is another worth running?"""

import torch
from torch import Tensor

from sitgraph_core.graph import Labels

_MIN_AGREEMENT = 0.8
# Of the experts' labels that the quick model reproduces.
_MAX_LOST_SHARE, _MIN_LOST_LABELS = 0.25, 3
_SETTLED_AGREEMENT = 0.96


def objection(answers: Tensor, quick: Tensor, labels: Labels, pool: Tensor) -> str | None:
    """Why a round's `answers` look worse than the `quick` model's probabilities, if they do.

    A sound round moves the doubtful nodes. One that has collapsed or drifted also overturns those
    that the quick model is surest of. Each class counts the same, so a rare one cannot vanish.
    The `pool` must pass by itself too, or its stand-in could hide the backbone's collapse.
    """
    quick_answers = quick.argmax(dim=1)
    agreement = min(_agreement(answers, quick), _agreement(answers[pool], quick[pool]))
    if agreement < _MIN_AGREEMENT:
        return (
            f"The round agrees with only {agreement:.0%} of the quick model's surest predictions, "
            f"averaged over classes, and needs {_MIN_AGREEMENT:.0%}."
        )

    fitted, fitted_by_quick = (
        int((given[labels.subjects] == labels.classes).sum()) for given in (answers, quick_answers)
    )
    if fitted_by_quick - fitted > max(_MIN_LOST_LABELS, _MAX_LOST_SHARE * fitted_by_quick):
        return (
            f"The round agrees with only {fitted} of the experts' {len(labels)} labels, and the "
            f"quick model with {fitted_by_quick}."
        )
    return None


def _agreement(answers: Tensor, quick: Tensor) -> float:
    confidence, quick_answers = quick.max(dim=1)
    shares = []
    for chosen in quick_answers.unique():
        members = quick_answers == chosen
        surest = members & (confidence >= confidence[members].median())
        shares.append((answers[surest] == chosen).float().mean())
    return float(torch.stack(shares).mean())


def is_settled(answers: Tensor, before: Tensor) -> bool:
    """Whether hardly any answer has changed. Each class counts the same here too."""
    sizes = torch.cat([answers, before]).bincount()
    unchanged = answers[answers == before].bincount(minlength=len(sizes))
    return bool((2 * unchanged / sizes)[sizes > 0].mean() >= _SETTLED_AGREEMENT)
