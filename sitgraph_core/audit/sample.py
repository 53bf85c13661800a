"""Drawing the sample.

Draws are independent and with replacement, so every prefix of them is a sample in its own right:
an audit can be read at any time and extended at will. A repeat needs no second label.
"""

from dataclasses import dataclass

import numpy as np

# A stratum is a band of one predicted class, and these are the bands' ends, surest first.
BANDS = np.array([0.1, 0.25, 0.5, 0.75, 1.0])
# Thresholds lie in the top bands. A steeper tilt would weaken the test of a wide one.
_BAND_RATES = np.array([1.5, 1.5, 1.5, 1.0, 1.0])
_FOCUS_SHARE = 0.7
_MIN_DOUBT = 0.1
UNANSWERED = -1
# An answer whose class is gone. Every prediction is wrong about it.
RETIRED = -2


@dataclass(frozen=True)
class Sample:
    """probabilities: [num_nodes], each node's chance in one draw, 0 outside the population;
    nodes and truth: [num_draws].
    """

    probabilities: np.ndarray
    nodes: np.ndarray
    truth: np.ndarray

    @classmethod
    def answered(cls, probabilities: np.ndarray, draws: np.ndarray, truth: np.ndarray) -> Sample:
        """The draws up to the first whose `truth`, [num_nodes], is UNANSWERED.

        Counting later ones would let reviewers who skip hard items flatter the model.
        """
        missing = np.flatnonzero(truth[draws] == UNANSWERED)
        nodes = draws[: missing[0]] if len(missing) else draws
        return cls(probabilities, nodes, truth[nodes])

    @property
    def population(self) -> np.ndarray:
        return self.probabilities > 0

    @property
    def labels(self) -> int:
        return len(np.unique(self.nodes))

    def where(self, kept_draws: np.ndarray) -> Sample:
        return Sample(self.probabilities, self.nodes[kept_draws], self.truth[kept_draws])

    def within(self, nodes: np.ndarray) -> Sample:
        """The sample of a part of the population, which is a mask of the nodes."""
        part = self.where(nodes[self.nodes])
        return Sample(self.probabilities * nodes, part.nodes, part.truth)


def sampling_probabilities(
    answers: np.ndarray, confidence: np.ndarray, population: np.ndarray, focus: int | None
) -> np.ndarray:
    """Half of the draws go equally to each predicted class, which measures a rare one's precision.

    The other half go where the model expects to err, which finds what it misses. The class in
    `focus` first takes a share of its own.
    """
    by_class, by_doubt = np.zeros(len(answers)), np.zeros(len(answers))
    for answer in np.unique(answers[population]):
        members = np.flatnonzero(population & (answers == answer))
        members = members[np.argsort(-confidence[members], kind="stable")]
        bands = np.searchsorted(BANDS * len(members), np.arange(len(members)), side="right")
        by_class[members] = _BAND_RATES[bands] / _BAND_RATES[bands].sum()
        means = np.bincount(bands, confidence[members]) / np.bincount(bands).clip(min=1)
        by_doubt[members] = np.sqrt((means * (1 - means)).clip(min=_MIN_DOUBT**2))[bands]
    probabilities = (by_class / by_class.sum() + by_doubt / by_doubt.sum()) / 2
    if (focused := by_class * (answers == focus)).any():
        return _FOCUS_SHARE * focused + (1 - _FOCUS_SHARE) * probabilities
    return probabilities


def extended(
    draws: np.ndarray, probabilities: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """`draws`, and more until they name `size` nodes or the whole population."""
    size = min(size, int(np.count_nonzero(probabilities)))
    known = len(draws)
    while len(firsts := np.unique(draws, return_index=True)[1]) < size:
        more = rng.choice(len(probabilities), max(size, len(draws)), p=probabilities)
        draws = np.concatenate([draws, more])
    return draws[: max(known, np.sort(firsts)[size - 1] + 1)]
