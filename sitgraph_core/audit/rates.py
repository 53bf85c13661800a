"""Accuracy, precision and recall from a weighted sample, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from sitgraph_core.audit.sample import Sample

_TAIL = 0.025


@dataclass(frozen=True)
class Rate:
    """`estimate` is None while the sample has no node to which the rate applies."""

    estimate: float | None
    low: float
    high: float
    labels: int


@dataclass(frozen=True)
class ClassRates:
    precision: Rate
    recall: Rate
    false_positive_rate: Rate


def accuracy(sample: Sample, answers: np.ndarray) -> Rate:
    return share_within(sample, sample.population, answers[sample.nodes] == sample.truth)


def accuracy_of_draws(sample: Sample, answers: np.ndarray, rarest: float) -> Rate:
    """From an answer for each draw and the population's least chance, whatever its size."""
    nodes, places = np.unique(sample.nodes, return_inverse=True)
    small = Sample(np.append(sample.probabilities[nodes], rarest), places, sample.truth)
    return share_within(small, small.population, answers == sample.truth)


def share_within(sample: Sample, region: np.ndarray, hits: np.ndarray) -> Rate:
    """`region` is a mask of the nodes, and `hits` one of the draws."""
    drawn = region[sample.nodes]
    return _rate(sample, drawn & hits, drawn & ~hits, region, region)


def class_rates(sample: Sample, answers: np.ndarray, class_number: int) -> ClassRates:
    flagged = answers == class_number
    said, is_so = flagged[sample.nodes], sample.truth == class_number
    return ClassRates(
        precision=share_within(sample, flagged, is_so),
        recall=_rate(sample, said & is_so, ~said & is_so, flagged, ~flagged),
        false_positive_rate=_rate(sample, said & ~is_so, ~said & ~is_so, flagged, ~flagged),
    )


def _rate(
    sample: Sample, hits: np.ndarray, misses: np.ndarray, may_hit: np.ndarray, may_miss: np.ndarray
) -> Rate:
    """hits / (hits + misses), which are masks of the draws. The others are masks of the nodes.

    Each end supposes that the next draw goes against it and is as heavy as any could be, as in Fay
    and Feuer (1997). So a thinly sampled stratum widens the interval even if it has shown nothing.
    With equal weights this is the Clopper-Pearson interval.
    """
    weights = 1 / sample.probabilities[sample.nodes]
    hit, missed = weights[hits], weights[misses]

    def and_heaviest(seen: np.ndarray, possible: np.ndarray) -> np.ndarray:
        chances = sample.probabilities[possible & sample.population]
        return np.append(seen, 1 / chances.min()) if len(chances) else seen

    total = hit.sum() + missed.sum()
    return Rate(
        estimate=float(hit.sum() / total) if total else None,
        low=_lower_bound(hit, and_heaviest(missed, may_miss)),
        high=1 - _lower_bound(missed, and_heaviest(hit, may_hit)),
        labels=sample.where(hits | misses).labels,
    )


def _lower_bound(hit: np.ndarray, missed: np.ndarray) -> float:
    """Each sum of weights is taken as gamma-distributed, so their ratio follows an F."""
    if not len(hit) or not len(missed):
        return float(len(hit) > 0)
    freedom = [2 * part.sum() ** 2 / np.square(part).sum() for part in (hit, missed)]
    odds = hit.sum() / missed.sum() * fdtri(*freedom, _TAIL)
    return float(odds / (1 + odds))
