import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_core.audit.breakdowns import calibration, confusion, precision_curve
from sitgraph_core.audit.rates import accuracy, accuracy_of_draws
from sitgraph_core.audit.sample import UNANSWERED
from tests.core.test_audit import World

AUDITS = 120


@pytest.fixture
def world():
    """Its flags are less often right than their confidence says, and fill 70% of the sample."""
    return World(lambda confidence: confidence**2)


def assert_sound(runs, actual, bias):
    """`runs` has a row of rates for each audit."""
    estimate, low, high = (
        np.array([[getattr(rate, part) for rate in run] for run in runs], dtype=float)
        for part in ("estimate", "low", "high")
    )
    assert np.nanmean(estimate, axis=0) == pytest.approx(actual, abs=bias)
    # Two and a half standard errors below 95%.
    assert ((low <= actual) & (actual <= high)).mean(axis=0).min() >= 0.9


def test_confusion_is_unbiased_and_its_intervals_hold(world):
    cells = [(0, 0), (1, 0), (1, 1)]
    actual = [(world.truth[world.answers == said] == truth).mean() for said, truth in cells]
    found = [confusion(world.sample(300), world.answers) for _ in range(AUDITS)]
    assert_sound([[run[cell][0] for cell in cells] for run in found], actual, bias=0.01)
    assert {sum(labels for _, labels in run.values()) for run in found} == {300}


def test_calibration_is_that_of_the_population_and_not_of_the_sample(world):
    found = [calibration(world.sample(400), world.answers, world.confidence) for _ in range(AUDITS)]
    members = [
        (band.min_confidence <= world.confidence) & (world.confidence < band.max_confidence)
        for band in found[0]
    ]
    assert [band.predictions for band in found[0]] == [each.sum() for each in members]
    assert sum(band.predictions for band in found[0]) == len(world.answers)
    actual = [(world.truth == world.answers)[each].mean() for each in members]
    assert_sound([[band.accuracy for band in run] for run in found], actual, bias=0.01)


def test_the_precision_curve_is_unbiased_and_its_intervals_hold(world):
    flagged, everyone = world.answers == 1, np.ones(len(world.answers), dtype=bool)
    found = [
        precision_curve(world.sample(200), everyone, flagged, world.confidence, 1)
        for _ in range(AUDITS)
    ]
    regions = [flagged & (world.confidence >= point.confidence) for point in found[0]]
    assert [point.covered for point in found[0]] == [region.sum() for region in regions]
    actual = [world.truth[region].mean() for region in regions]
    assert_sound([[point.precision for point in run] for run in found], actual, bias=0.02)


def test_an_assured_threshold_is_a_point_of_the_curve(world):
    threshold = world.threshold(sample := world.sample(200), 0.6)
    unlabelled = world.known == UNANSWERED
    points = precision_curve(sample, unlabelled, world.answers == 1, world.confidence, 1)
    assert (threshold.confidence, threshold.covered) in [(p.confidence, p.covered) for p in points]


@given(st.integers(1, 300), st.floats(0, 0.99))
def test_accuracy_needs_only_the_answers_to_the_draws(size, least):
    world = World(lambda confidence: confidence)
    sample = world.sample(size).within(world.confidence >= least)
    rarest = sample.probabilities[sample.population].min()
    found = accuracy_of_draws(sample, world.answers[sample.nodes], rarest)
    assert found == accuracy(sample, world.answers)
