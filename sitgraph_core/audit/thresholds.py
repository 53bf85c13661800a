"""The confidence above which a class's predictions have a given precision, with 95% assurance.

Each candidate threshold is tested by betting on the draws above it (Waudby-Smith and Ramdas,
2024). If its precision is short of the target, the chance that the stake ever grows 1/α times is
at most α. So the assurance is exact for unequal weights, and survives asking after every label.
"""

from dataclasses import dataclass

import numpy as np

from sitgraph_core.audit.sample import BANDS, Sample

ASSURANCE = 0.95
_STAKES = np.array([0.05, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95])
_RISK_EACH = (1 - ASSURANCE) / len(BANDS)


@dataclass(frozen=True)
class Threshold:
    """`confidence` is None if no threshold is assured.

    `more_labels` then estimates what it would take, and is None if the target looks out of reach.
    """

    confidence: float | None
    covered: int
    more_labels: int | None


def find_threshold(
    sample: Sample, eligible: np.ndarray, confidence: np.ndarray, class_number: int, target: float
) -> Threshold:
    """`eligible`, [num_nodes], marks the predictions that may be acted on."""
    eligible = eligible & sample.population
    ranked = np.sort(confidence[eligible])[::-1]
    if not len(ranked):
        return Threshold(None, 0, None)
    best, needs, risk = None, [], 0.0
    for cut in ranked[np.ceil(BANDS * len(ranked)).astype(int) - 1]:
        bet = _Bet(sample, eligible & (confidence >= cut), class_number, target)
        # A candidate that passes hands its share of the risk on to the next.
        risk += _RISK_EACH
        if bet.log_wealth >= -np.log(risk):
            best = Threshold(float(cut), int(bet.region.sum()), 0)
        else:
            risk = 0.0
            needs.append(bet.labels_to_win())
    return best or Threshold(None, 0, min(filter(None, needs), default=None))


class _Bet:
    def __init__(
        self, sample: Sample, region: np.ndarray, class_number: int, target: float
    ) -> None:
        self.region, self._sample, self._target = region, sample, target
        self._rarest = sample.probabilities[region].min()
        inside = sample.where(region[sample.nodes])
        self._weights = self._rarest / sample.probabilities[inside.nodes]
        self._right = inside.truth == class_number
        self._log_wealths = self._log_returns(self._weights, self._right).sum(axis=1)
        self._log_wealths -= np.log(len(_STAKES))
        self.log_wealth = np.logaddexp.reduce(self._log_wealths)

    def _log_returns(self, weights: np.ndarray, right: np.ndarray | bool) -> np.ndarray:
        """[stakes, draws]. The heaviest possible error loses just the stake."""
        return np.log1p(_STAKES[:, None] * weights * (right / self._target - 1))

    def labels_to_win(self) -> int | None:
        """If errors go on at their rate so far. A hopeful prior stands in while draws are few."""
        errors = self._weights[~self._right].sum()
        error_rate = (errors + 0.5) / (self._weights.sum() + 2 / (1 - self._target))
        chances, counts = np.unique(self._sample.probabilities[self.region], return_counts=True)
        wins, losses = (self._log_returns(self._rarest / chances, right) for right in (True, False))
        growth = ((1 - error_rate) * wins + error_rate * losses) @ (chances * counts)
        if not (growth > 0).any():
            return None
        draws = ((-np.log(_RISK_EACH) - self._log_wealths)[growth > 0] / growth[growth > 0]).min()
        unseen = np.delete(self._sample.probabilities, self._sample.nodes)
        if not unseen.any():
            return None
        return max(1, round(float((1 - (1 - unseen) ** draws).sum())))
