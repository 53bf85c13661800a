"""The confidence above which a class's predictions have a given precision, with 95% assurance.

Only unlabelled nodes are acted on. For those above a candidate threshold to miss the target, the
whole region must hold some least number of errors. We bet on each newly drawn node against that
number: if the region does hold so many, the chance that the stake ever grows 1/α times is at most α
(Ville's inequality). So the assurance is exact for unequal weights, and survives asking after every
label. The number may depend on the labels, because the winnings only rise with it.
"""

from dataclasses import dataclass

import numpy as np

from sitgraph_core.audit.sample import BANDS, UNANSWERED, Sample

ASSURANCE = 0.95
_STAKES = np.array([0.2, 0.5, 0.8, 0.98])
_LOG_WEALTH_TO_WIN = np.log(len(BANDS) / (1 - ASSURANCE))
_FURTHER_DRAWS = np.geomspace(1, 20_000, 80)
# More labels are not worth asking for if they would leave less of the region than this to act on.
_MIN_SHARE_LEFT = 0.1


@dataclass(frozen=True)
class Threshold:
    """`covered` counts unlabelled nodes. `confidence` is None if no threshold is assured.

    `more_labels` then estimates what it would take, and is None if the target looks out of reach.
    """

    confidence: float | None
    covered: int
    more_labels: int | None


def find_threshold(
    sample: Sample,
    known: np.ndarray,
    eligible: np.ndarray,
    confidence: np.ndarray,
    class_number: int,
    target: float,
) -> Threshold:
    """By node: `known` is its label or UNANSWERED, and `eligible` whether it may be acted on."""
    eligible = eligible & sample.population
    unlabelled = known == UNANSWERED
    bets = {
        float(cut): _Bet(sample, known, region, class_number, target)
        for cut in cuts_at(BANDS, confidence[eligible])
        if (region := eligible & (confidence >= cut))[unlabelled].any()
    }
    if won := [cut for cut, bet in bets.items() if bet.is_won()]:
        return Threshold(min(won), len(bets[min(won)].unlabelled), 0)
    if not (draws := [count for bet in bets.values() if (count := bet.draws_to_win())]):
        return Threshold(None, 0, None)
    labels = _expected_nodes(sample.probabilities[unlabelled], np.array([min(draws)]))
    return Threshold(None, 0, max(1, round(float(labels[0]))))


def cuts_at(shares: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The least confidence among each of these surest `shares`."""
    ranked = np.sort(confidence)[::-1]
    return ranked[np.ceil(shares * len(ranked)).astype(int) - 1] if len(ranked) else ranked


def _expected_nodes(chances: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """How many of the nodes with these `chances` come up in each number of `draws`."""
    values, counts = np.unique(chances, return_counts=True)
    return (1 - (1 - values) ** draws[:, None]) @ counts


class _Bet:
    def __init__(
        self,
        sample: Sample,
        known: np.ndarray,
        region: np.ndarray,
        class_number: int,
        target: float,
    ) -> None:
        self._allowed, self._size = 1 - target, region.sum()
        self._known_errors = (region & (known != UNANSWERED) & (known != class_number)).sum()
        self.unlabelled = sample.probabilities[region & (known == UNANSWERED)]
        firsts = np.sort(np.unique(sample.nodes, return_index=True)[1])
        drawn = sample.where(firsts[region[sample.nodes[firsts]]])
        self._rarest = sample.probabilities[region].min()
        self._weights = self._rarest / sample.probabilities[drawn.nodes]
        self._wrong = (drawn.truth != class_number).astype(float)

    def is_won(self) -> bool:
        errors = np.floor(self._allowed * len(self.unlabelled) + 1e-9) + 1 + self._known_errors
        return bool(_wins(self._winnings_so_far(np.array([errors])))[0])

    def draws_to_win(self) -> float | None:
        """If errors go on at their rate so far. A hopeful prior stands in while draws are few."""
        rate = (self._wrong @ self._weights + 0.25) / (self._weights.sum() + 2 / self._allowed)
        labels = _expected_nodes(self.unlabelled, _FURTHER_DRAWS)
        left = len(self.unlabelled) - labels
        errors = self._allowed * left + 0.5 + self._known_errors + rate * labels
        # The future is taken at its midpoint, and at the mean weight of a draw.
        hidden = errors - self._wrong.sum() - rate * labels / 2
        shares = hidden / (self._size - len(self._wrong) - labels / 2)
        weight = self._rarest / self.unlabelled.mean()
        ahead = labels * _log_winnings(np.array([[weight]]), np.array([[rate]]), shares[:, None])
        worthwhile = left >= _MIN_SHARE_LEFT * self._size
        winning = _FURTHER_DRAWS[worthwhile & _wins(self._winnings_so_far(errors) + ahead)]
        return float(winning[0]) if len(winning) else None

    def _winnings_so_far(self, errors: np.ndarray) -> np.ndarray:
        """Against each number of `errors` in the region: [stakes, len(errors)]."""
        hidden = errors[:, None] - (self._wrong.cumsum() - self._wrong)
        shares = hidden / (self._size - np.arange(len(self._wrong)))
        return _log_winnings(self._weights, self._wrong, shares)


def _log_winnings(weights: np.ndarray, wrong: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Fair odds if these `shares`, [bets, draws], of the undrawn nodes were errors.

    The heaviest possible error loses just the stake. Returns [stakes, bets].
    """
    risked, shares = _STAKES[:, None, None] * weights, shares.clip(max=0.999)
    if_right, if_wrong = np.log1p(risked * shares / (1 - shares)), np.log1p(-risked)
    return ((1 - wrong) * if_right + wrong * if_wrong).sum(axis=2)


def _wins(log_winnings: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(log_winnings) - np.log(len(_STAKES)) >= _LOG_WEALTH_TO_WIN
