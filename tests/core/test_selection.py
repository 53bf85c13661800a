import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from sitgraph_core.graph import Labels
from sitgraph_core.quick import QuickModel
from sitgraph_core.selection import Selector, _same_dilemma
from sitgraph_core.trust import Trust
from tests.core.synthetic import first, fitted, no_names, noisy_views
from tests.toy import CLASSES

NOBODY = torch.zeros(0, dtype=torch.long)


def selector(views, quick=None, labelled=NOBODY, reserved=NOBODY, seed=0):
    heads = quick.name_heads if quick else no_names(views, 2)
    classes = [f"class {number}" for number in range(heads.shape[2])]
    labelled = quick.labels.subjects if quick else labelled
    return Selector(views, heads, classes, labelled, reserved, quick, seed)


def nodes(choices):
    return [choice.node for choice in choices]


def test_the_first_batch_covers_every_cluster_without_any_label():
    truth = torch.arange(800) % 8
    chosen = nodes(selector(noisy_views(truth, [2.0])).most_useful(8))
    assert len(truth[chosen].unique()) == 8


def test_each_choice_is_the_one_that_most_reduces_the_exact_variance():
    views = noisy_views(torch.arange(40) % 3, [0.5, 0.5])
    trust = Trust.prior(views)
    x = (views.x * trust.scale(views)).double()
    kernel = x @ x.T

    def variance(known):
        noisy = kernel[known][:, known] + trust.noise * torch.eye(len(known))
        return (kernel - kernel[:, known] @ torch.linalg.solve(noisy, kernel[known]))[
            2:, 2:
        ].trace()

    known = [0, 1]
    for node in nodes(selector(views, labelled=torch.tensor(known)).most_useful(6)):
        assert node == min(set(range(40)) - set(known), key=lambda n: variance([*known, n]))
        known.append(node)


def test_chosen_labels_teach_more_than_random_ones_where_classes_are_rare():
    truth, gains = torch.arange(900).remainder(30).sub(22).clamp(min=0), []
    for seed in range(4):
        views, chosen, quick = noisy_views(truth, [1.0, 0], seed), NOBODY, None
        while len(chosen) < 30:
            batch = nodes(selector(views, quick, chosen).most_useful(5))
            chosen = torch.cat([chosen, torch.tensor(batch)])
            quick = fitted(views, Labels(chosen, truth[chosen]), 8)
        drawn = torch.randperm(900, generator=torch.Generator().manual_seed(seed))[:30]
        by_chance = fitted(views, Labels(drawn, truth[drawn]), 8).probabilities
        ours, theirs = (
            f1_score(truth, p.argmax(1), average="macro") for p in (quick.probabilities, by_chance)
        )
        gains.append(ours - theirs)
    assert sum(gains) / 4 > 0.02


@pytest.mark.parametrize("order", ["useful", "likely"])
def test_near_duplicates_of_each_other_and_of_labelled_nodes_are_left_out(order):
    truth = torch.arange(300) % 2
    views = noisy_views(truth, [0.5, 0.5])
    views.x[:] = views.x[torch.arange(300) % 30] + 0.01 * views.x.flip(0)
    chooser = selector(views, fitted(views, first(4, truth)))
    chosen = chooser.most_useful(99) if order == "useful" else chooser.most_likely(1, 99)
    assert sorted(node % 30 for node in nodes(chosen)) == list(range(4, 30))


def test_the_queue_runs_dry_only_when_every_node_has_a_label():
    views = noisy_views(torch.arange(6) % 2, [0.5])
    views.x[:] = views.x[0].clone()
    assert nodes(selector(views, labelled=torch.arange(5)).most_useful(3)) == [5]
    done = selector(views, labelled=torch.arange(6))
    assert done.most_useful(3) == done.most_likely(0, 3) == done.at_random(3) == []


def test_likely_finds_a_rare_class():
    truth = (torch.arange(3000) % 50 == 0).long()
    views = noisy_views(truth, [0.8, 0.8])
    found = nodes(selector(views, fitted(views, first(101, truth))).most_likely(1, 20))
    assert truth[found].float().mean() > 0.8


def test_the_dilemmas_match_the_matrices_they_stand_for():
    p = torch.randn(6, 4, generator=torch.Generator().manual_seed(0)).softmax(1)
    matrices = F.normalize((torch.diag_embed(p) - p[:, :, None] * p[:, None]).flatten(1))
    torch.testing.assert_close(_same_dilemma(p[:2], p), matrices[:2] @ matrices.T)


@settings(max_examples=20)
@given(
    st.dictionaries(st.integers(0, 89), st.integers(0, 2)),
    st.sets(st.integers(0, 89)),
    st.integers(0, 2**63 - 1),
)
def test_no_order_repeats_a_node_or_offers_a_taken_one(views, heads, class_by_node, reserved, seed):
    labels = Labels.of(class_by_node)
    quick = QuickModel(views, labels, heads) if len(set(class_by_node.values())) > 1 else None
    held = torch.tensor(list(reserved), dtype=torch.long)
    chooser = Selector(views, heads, CLASSES, labels.subjects, held, quick, seed)
    free = set(range(90)) - reserved - class_by_node.keys()
    for choices in chooser.most_useful(20), chooser.most_likely(2, 20), chooser.at_random(20):
        assert len(choices) == len(free & set(nodes(choices))) >= min(1, len(free))
        assert all(choice.reason for choice in choices)
