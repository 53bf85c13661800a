import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sitgraph_core.graph import Labels
from sitgraph_core.quick import QuickModel, _ridge
from sitgraph_core.views import Views


def noisy_views(truth, signals, seed=0):
    generator = torch.Generator().manual_seed(seed)
    centres = torch.randn(int(truth.max()) + 1, 16, generator=generator)
    parts = [
        signal * centres[truth] + torch.randn(len(truth), 16, generator=generator)
        for signal in signals
    ]
    unit = [torch.nn.functional.normalize(part - part.mean(0)) for part in parts]
    return Views([f"view {number}" for number in range(len(signals))], torch.cat(unit, dim=1))


def first(count, truth):
    return Labels(torch.arange(count), truth[:count])


def test_closed_form_leave_one_out_matches_refitting():
    torch.manual_seed(0)
    x, targets, balance = (torch.rand(shape).double() for shape in [(12, 5), (12, 3), (12,)])
    _, held_out = _ridge(x, targets, balance, noise=0.3)
    for row in range(12):
        rest = torch.arange(12) != row
        weighted = x[rest].T * balance[rest]
        weight = torch.linalg.solve(
            weighted @ x[rest] + 0.3 * torch.eye(5), weighted @ targets[rest]
        )
        torch.testing.assert_close(held_out[row], x[row] @ weight)


def test_the_labels_find_the_view_that_tells():
    truth = torch.arange(600) % 3
    weights = QuickModel(noisy_views(truth, [0, 0.8, 0]), first(60, truth), 3).view_weights
    assert weights[1] > 0.6


def test_a_rare_class_stays_rare():
    truth = (torch.arange(3000) % 10 == 0).long()
    quick = QuickModel(noisy_views(truth, [0.3]), first(200, truth), 2)
    assert 0.03 < quick.probabilities().argmax(1).float().mean() < 0.2


def test_confidence_follows_accuracy():
    truth = torch.arange(3000) % 3
    for signal in (0.15, 0.6):
        quick = QuickModel(noisy_views(truth, [signal]), first(300, truth), 3)
        confidence, classes = quick.probabilities().max(1)
        assert abs(confidence.mean() - (classes == truth).float().mean()) < 0.06


def test_fifty_thousand_labels_fit():
    truth = torch.arange(60_000) % 3
    quick = QuickModel(noisy_views(truth, [0.8, 0]), first(50_000, truth), 3)
    assert (quick.probabilities().argmax(1) == truth).float().mean() > 0.9


@settings(max_examples=25)
@given(
    st.dictionaries(st.integers(0, 89), st.integers(0, 4)).filter(
        lambda d: len(set(d.values())) > 1
    )
)
def test_any_labels_give_distributions_over_the_labelled_classes(views, class_by_node):
    probabilities = QuickModel(views, Labels.of(class_by_node), 5).probabilities()
    torch.testing.assert_close(probabilities.sum(1), torch.ones(90))
    assert set(probabilities.sum(0).nonzero()[:, 0].tolist()) == set(class_by_node.values())
