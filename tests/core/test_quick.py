import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.quick import QuickModel
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.core.synthetic import accuracy, edges, first, fitted, linked_views, noisy_views

TRUTH = torch.arange(600) % 3


def test_closed_form_leave_one_out_matches_refitting(views, truth, heads):
    quick = QuickModel(views, first(20, truth), heads)
    ridge, x = quick._ridge, views.x[:20]
    gain = quick.weight.norm() / ridge.weight.norm()
    scaled, residuals = x * quick.view_scale, ridge.targets - x @ quick._prior
    for row in range(20):
        rest = torch.arange(20) != row
        noise = torch.diag(quick.trust.noise / ridge.label_weights[rest])
        duals = torch.linalg.solve(scaled[rest] @ scaled[rest].T + noise, residuals[rest])
        scores = x[row] @ quick._prior + scaled[row] @ scaled[rest].T @ duals
        expected = quick.sharpness * (gain * scores + quick.bias)
        torch.testing.assert_close(quick.held_out_logits[row], expected, atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", ["text", "words", "features"])
def test_the_labels_find_the_view_that_tells(name):
    signals = [0.8 * (view == name) for view in ("text", "words", "features")]
    assert fitted(noisy_views(TRUTH, signals), first(60, TRUTH)).weights_by_name[name] > 0.6


def test_edges_are_trusted_only_where_they_tell():
    def own_share(alike):
        views = linked_views(TRUTH, edges(TRUTH, 4, alike=alike), signal=0.5)
        weights = fitted(views, first(90, TRUTH)).weights_by_name
        return weights["text"] + weights["text_detail"]

    assert own_share(alike=True) < 0.35
    assert own_share(alike=False) > 0.65


@pytest.mark.parametrize("weights_tell", [True, False])
def test_edge_weights_are_trusted_only_where_they_tell(weights_tell):
    both = torch.cat([edges(TRUTH, 6, alike=True), edges(TRUTH, 2, alike=False)], dim=1)
    weight = torch.where((torch.arange(both.shape[1]) < 3600) == weights_tell, 50.0, 1.0)
    views = linked_views(TRUTH, both, signal=0.2, edge_weight=weight)
    weights = fitted(views, first(150, TRUTH)).weights_by_name
    heeded, ignored = (
        sum(map(weights.get, views.propagated(side))) for side in ("", "unweighted_")
    )
    assert (heeded > ignored) == weights_tell


def test_class_names_help_where_the_labels_bear_them_out_and_are_otherwise_ignored():
    truth, generator = torch.arange(1200) % 6, torch.Generator().manual_seed(0)
    centres = torch.randn(6, 48, generator=generator)
    vectors = F.normalize(0.4 * centres[truth] + torch.randn(1200, 48, generator=generator))
    transforms, labels = Transforms(), first(18, truth)
    views = build_views(Graph([""] * 1200, vectors, torch.zeros(2, 0).long()), transforms)
    apt, misleading = (
        QuickModel(views, labels, name_heads(views, list("abcdef"), names, transforms))
        for names in (centres, centres.roll(1, dims=0))
    )
    nameless = accuracy(fitted(views, labels).probabilities, truth)
    assert accuracy(apt.probabilities, truth) > nameless + 0.1
    assert accuracy(misleading.probabilities, truth) > nameless - 0.01
    assert misleading.weights_by_name["class_names"] < 0.05
    assert apt.weights_by_name["class_names"] > 0.3


def test_a_class_stands_for_its_name_and_its_description():
    texts = class_texts(["hate_speech", "ok"], {"ok": "Nothing to act on"})
    assert texts == ["hate speech", "ok: Nothing to act on"]


def test_a_rare_class_stays_rare_and_is_still_found():
    truth = (torch.arange(3000) % 10 == 0).long()
    answers = fitted(noisy_views(truth, [0.3]), first(200, truth)).probabilities.argmax(1)
    assert 0.03 < answers.float().mean() < 0.2
    assert answers[truth == 1].float().mean() > 0.3


def overconfidence(signal, count):
    gaps = []
    for seed in range(10):
        quick = fitted(noisy_views(TRUTH, [signal], seed), first(count, TRUTH))
        unseen = quick.probabilities[count:]
        gaps.append(float(unseen.amax(1).mean()) - accuracy(unseen, TRUTH[count:]))
    return sum(gaps) / len(gaps)


@pytest.mark.parametrize("signal", [0.25, 0.6])
def test_confidence_follows_accuracy(signal):
    assert abs(overconfidence(signal, 300)) < 0.04


@pytest.mark.parametrize("count", [3, 6, 20])
def test_a_few_labels_cannot_tell_how_hard_a_task_is_but_are_right_on_average(count):
    assert abs(sum(overconfidence(signal, count) for signal in (0.25, 0.5, 1.0))) / 3 < 0.07


def test_a_class_without_a_label_keeps_a_chance_that_labels_wear_down():
    views, seen = noisy_views(TRUTH, [0.6]), (TRUTH < 2).nonzero()[:, 0]
    few, many = (
        fitted(views, Labels(seen[:n], TRUTH[seen[:n]]), 3).probabilities for n in (4, 100)
    )
    assert few[:, 2].mean() > 0.1 > many[:, 2].mean()
    assert 2 not in few.argmax(1)


@pytest.mark.parametrize("count", [60, 20_000])
def test_copies_of_a_few_texts_with_consistent_labels_fit(count):
    truth = torch.arange(21_000) % 3
    views = noisy_views(truth, [0.5, 0.5])
    views.x[:] = views.x[torch.arange(21_000) % 9]
    assert accuracy(fitted(views, first(count, truth)).probabilities, truth) == 1


def test_fifty_thousand_labels_fit():
    truth = torch.arange(60_000) % 3
    assert (
        accuracy(fitted(noisy_views(truth, [0.8, 0]), first(50_000, truth)).probabilities, truth)
        > 0.9
    )


@settings(max_examples=25)
@given(
    st.dictionaries(st.integers(0, 89), st.integers(0, 2)).filter(
        lambda d: len(set(d.values())) > 1
    )
)
def test_any_labels_give_distributions(views, heads, class_by_node):
    quick = QuickModel(views, Labels.of(class_by_node), heads)
    torch.testing.assert_close(quick.probabilities.sum(1), torch.ones(90))
    assert quick.held_out_logits.isfinite().all()
    assert quick.trust.views.sum() == pytest.approx(1)
