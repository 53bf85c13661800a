"""Where a model errs: between which classes, and at which confidence."""

from dataclasses import dataclass

import numpy as np

from sitgraph_core.audit.rates import Rate, share_within
from sitgraph_core.audit.sample import Sample
from sitgraph_core.audit.thresholds import cuts_at

_BAND_EDGES = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 1])
# These hold the candidates for an assured threshold, which so lies on the curve.
_CURVE_SHARES = np.arange(1, 21) / 20


@dataclass(frozen=True)
class ConfidenceBand:
    """The `predictions` from `min_confidence` up to `max_confidence`, and their mean `confidence`.

    If that can be trusted, it is close to their `accuracy`.
    """

    min_confidence: float
    max_confidence: float
    predictions: int
    confidence: float
    accuracy: Rate


@dataclass(frozen=True)
class PrecisionPoint:
    """The estimated `precision` at or above `confidence`. `covered` counts unlabelled nodes."""

    confidence: float
    covered: int
    precision: Rate


def confusion(sample: Sample, answers: np.ndarray) -> dict[tuple[int, int], tuple[Rate, int]]:
    """For each answer and truth that met: the truth's share of that answer, and the labels."""
    said, cells = answers[sample.nodes], {}
    for answer, truth in sorted(set(zip(said.tolist(), sample.truth.tolist(), strict=True))):
        is_so = sample.truth == truth
        labels = sample.where(is_so & (said == answer)).labels
        cells[answer, truth] = share_within(sample, answers == answer, is_so), labels
    return cells


def calibration(
    sample: Sample, answers: np.ndarray, confidence: np.ndarray
) -> list[ConfidenceBand]:
    """Only the bands that hold any of the population."""
    bands, right = np.digitize(confidence, _BAND_EDGES[1:-1]), answers[sample.nodes] == sample.truth
    return [
        ConfidenceBand(
            min_confidence=float(_BAND_EDGES[band]),
            max_confidence=float(_BAND_EDGES[band + 1]),
            predictions=int(members.sum()),
            confidence=float(confidence[members].mean()),
            accuracy=share_within(sample, members, right),
        )
        for band in range(len(_BAND_EDGES) - 1)
        if (members := sample.population & (bands == band)).any()
    ]


def precision_curve(
    sample: Sample,
    unlabelled: np.ndarray,
    eligible: np.ndarray,
    confidence: np.ndarray,
    class_number: int,
) -> list[PrecisionPoint]:
    """Surest first. The masks are by node, and `eligible` is whether one may be acted on."""
    eligible, right = eligible & sample.population, sample.truth == class_number
    points = []
    for cut in np.unique(cuts_at(_CURVE_SHARES, confidence[eligible]))[::-1]:
        region = eligible & (confidence >= cut)
        covered = int((region & unlabelled).sum())
        points.append(PrecisionPoint(float(cut), covered, share_within(sample, region, right)))
    return points
