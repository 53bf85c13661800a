import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from sitgraph_core.audit.rates import accuracy, class_rates
from sitgraph_core.audit.sample import UNANSWERED, Sample, extended, sampling_probabilities
from sitgraph_core.audit.thresholds import find_threshold

NO_DRAWS = np.zeros(0, dtype=int)


class World:
    """20,000 nodes, of which a model flags some with the given precision and misses a few more."""

    def __init__(self, precision, focus=1, flagged=400):
        self.rng = np.random.default_rng(0)
        self.answers = (np.arange(20_000) < flagged).astype(int)
        self.confidence = self.rng.uniform(0.5, 1, 20_000)
        right = np.where(self.answers, precision(self.confidence), 0.98 + 0.02 * self.confidence)
        self.truth = np.where(self.rng.random(20_000) < right, self.answers, 1 - self.answers)
        everyone = np.ones(20_000, dtype=bool)
        self.chances = sampling_probabilities(self.answers, self.confidence, everyone, focus)

    def sample(self, size, draws=NO_DRAWS):
        return Sample.answered(
            self.chances, extended(draws, self.chances, size, self.rng), self.truth
        )

    def threshold(self, sample, target, also_labelled=NO_DRAWS):
        self.known, labelled = np.full(20_000, UNANSWERED), np.r_[sample.nodes, also_labelled]
        self.known[labelled] = self.truth[labelled]
        return find_threshold(sample, self.known, self.answers == 1, self.confidence, 1, target)

    def left(self, cut):
        """Whether each node that the last threshold leaves to act on is of the class."""
        return self.truth[
            (self.answers == 1) & (self.confidence >= cut) & (self.known == UNANSWERED)
        ]


@given(st.integers(0, 10**6), st.integers(1, 60), st.none() | st.integers(0, 3))
def test_any_population_can_be_drawn_to_any_size_and_extended(seed, size, focus):
    rng = np.random.default_rng(seed)
    population = (rng.random(40) < 0.7) | (np.arange(40) == 0)
    confidence = rng.choice([0.4, 0.9, 1.0], 40)
    chances = sampling_probabilities(rng.integers(0, 3, 40), confidence, population, focus)
    assert chances.sum() == pytest.approx(1)
    assert np.array_equal(chances > 0, population)
    draws = extended(NO_DRAWS, chances, size, rng)
    longer = extended(draws, chances, size + 5, rng)
    assert np.array_equal(longer[: len(draws)], draws)
    for drawn, wanted in (draws, size), (longer, size + 5):
        assert len(set(drawn)) == min(wanted, population.sum())


def test_a_rare_class_gets_a_large_part_of_the_sample():
    for focus, share in (None, 0.2), (1, 0.6):
        world = World(lambda c: c, focus)
        assert world.answers[world.sample(200).nodes].mean() > share


def test_answers_after_a_skipped_item_do_not_count():
    truth = np.array([1, UNANSWERED, 0])
    assert Sample.answered(np.ones(3) / 3, np.array([0, 0, 1, 2]), truth).nodes.tolist() == [0, 0]


@pytest.mark.parametrize(("right", "size"), [(0, 10), (7, 10), (50, 50), (180, 200)])
def test_with_equal_weights_the_interval_is_clopper_pearsons(right, size):
    sample = Sample(np.full(500, 1 / 500), np.arange(size), (np.arange(size) < right).astype(int))
    rate = accuracy(sample, np.ones(500, dtype=int))
    expected = binomtest(right, size).proportion_ci()
    assert (rate.estimate, rate.low, rate.high) == pytest.approx((right / size, *expected))


def test_weighted_rates_are_unbiased_and_their_intervals_hold():
    world = World(lambda c: c)
    flagged, is_so = world.answers == 1, world.truth == 1
    actual = np.array(
        [
            (flagged == is_so).mean(),
            is_so[flagged].mean(),
            flagged[is_so].mean(),
            flagged[~is_so].mean(),
        ]
    )
    runs = []
    for _ in range(150):
        sample = world.sample(400)
        found = class_rates(sample, world.answers, 1)
        rates = (
            accuracy(sample, world.answers),
            found.precision,
            found.recall,
            found.false_positive_rate,
        )
        runs.append([(rate.low, rate.estimate, rate.high) for rate in rates])
    low, estimate, high = np.array(runs).T
    assert (((actual >= low.T) & (actual <= high.T)).mean(0) >= 0.93).all()
    assert estimate.mean(1)[[0, 1, 3]] == pytest.approx(actual[[0, 1, 3]], abs=0.01)
    assert (high - low)[1].mean() < 0.15


def test_a_threshold_takes_a_run_of_right_answers_that_chance_gives_under_1_percent_of_the_time():
    everyone, size = np.ones(10**5, dtype=bool), 10**5

    def passes(run):
        known = np.where(np.arange(size) < run, 1, UNANSWERED)
        sample = Sample(everyone / size, np.arange(run), known[:run])
        return find_threshold(sample, known, everyone, np.ones(size), 1, 0.9).confidence is not None

    assert 0.01 > 0.9 ** next(filter(passes, range(1, 100))) > 0.001


@pytest.mark.parametrize("flagged", [150, 2000])
def test_the_assurance_holds_for_the_nodes_left_to_act_on_however_often_one_looks(flagged):
    world, wrong = World(lambda c: 1, flagged=flagged), 0
    # A tenth is wrong above every confidence, so no threshold should pass by much.
    world.truth[np.argsort(-world.confidence[:flagged])[::10]] = 0
    for _ in range(100):
        draws, missed = world.sample(400).nodes, False
        for size in range(50, len(draws), len(draws) // 8):
            cut = world.threshold(Sample.answered(world.chances, draws[:size], world.truth), 0.9)
            missed |= cut.confidence is not None and world.left(cut.confidence).mean() < 0.9
        wrong += missed
    assert wrong <= 5


def test_labelling_the_right_answers_away_withdraws_the_threshold():
    world = World(lambda c: 0.95, flagged=2000)
    sample = world.sample(500)
    assert world.threshold(sample, 0.85).covered > 1000
    right = np.flatnonzero(world.truth[:2000])
    assert world.threshold(sample, 0.85, right[20:]).confidence is None


def test_a_rare_class_takes_hundreds_of_labels_and_the_estimate_of_them_is_fair():
    world = World(lambda c: np.where(c > 0.74, 0.997, 0.6), flagged=1000)
    early = world.sample(60)
    found = world.threshold(early, 0.95)
    assert (found.confidence, found.covered) == (None, 0)
    assert 100 < found.more_labels < 600
    found = world.threshold(world.sample(60 + found.more_labels * 5 // 4, early.nodes), 0.95)
    assert world.left(found.confidence).mean() >= 0.95
    assert found.covered == len(world.left(found.confidence)) > 200


def test_no_labels_are_asked_for_a_class_that_the_audit_would_use_up():
    world = World(lambda c: 1, flagged=20)
    assert [world.threshold(world.sample(n), 0.95).more_labels for n in (1, 200)] == [None, None]


def test_a_precision_out_of_reach_asks_for_no_more_labels():
    world = World(lambda c: 0.6)
    found = world.threshold(world.sample(300), 0.95)
    assert (found.confidence, found.more_labels) == (None, None)
