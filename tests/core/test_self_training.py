"""Algorithm 1 and its policies, over a backbone whose answers are scripted."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_core.examples import Responses
from sitgraph_core.graph import Labels
from sitgraph_core.policies import Guarded, Paper
from sitgraph_core.self_training import self_train

NONE = Labels.of({})


def as_dict(labels):
    return dict(zip(labels.subjects.tolist(), labels.classes.tolist(), strict=True))


def distribution(*first_class):
    return torch.tensor([[share, 1 - share] for share in first_class])


def responses(*first_class):
    probabilities = distribution(*first_class)
    return Responses(probabilities, 1 + probabilities.amax(1).log())


class Scripted:
    def __init__(self, *script):
        self.script, self.trained_on = list(script), []

    def fit(self, examples):
        self.trained_on.append(as_dict(examples.labels))

    def predict(self):
        return self.script.pop(0)


def test_paper_adds_confident_responses_for_good_and_stops_when_none_are_left():
    backbone = Scripted(
        responses(0.01, 0.5, 0.99, 0.6, 0.5),
        responses(0.01, 0.5, 0.01, 0.02, 0.5),
        responses(0.5, 0.5, 0.5, 0.5, 0.99),
    )
    rounds = list(self_train(backbone, Paper(0.9), Labels.of({0: 0, 1: 1}), NONE, rounds=9))
    assert backbone.trained_on == [{0: 0, 1: 1}, {0: 0, 1: 1, 2: 0}, {0: 0, 1: 1, 2: 0, 3: 1}]
    assert as_dict(rounds[-1].pseudo_labels) == {2: 0, 3: 1, 4: 0}
    assert [iteration.exhausted for iteration in rounds] == [False, False, True]


def test_paper_needs_a_confidence_strictly_above_the_threshold():
    answers = Responses(distribution(0.9, 0.9, 0.9), torch.tensor([0.5, 0.75, torch.nan]))
    assert as_dict(Paper(0.5).pseudo_labels(answers, NONE, NONE)) == {1: 0}


def test_paper_weighs_pseudo_labels_like_labels():
    examples = Paper(0.5).examples(Labels.of({0: 0}), Labels.of({1: 1, 2: 1}))
    assert examples.weights.tolist() == [1, 1, 1]


def test_guarded_takes_the_best_of_each_class_on_which_the_second_opinion_agrees():
    answers = responses(0.999, 0.99, 0.98, 0.96, 0.97, 0.2, 0.25, 0.26, 0.27, 0.28)
    policy = Guarded(0.5, distribution(0.1, 0.9, 0.9, 0.9, 0.9, 0.3, 0.3, 0.3, 0.3, 0.3))
    chosen = policy.pseudo_labels(answers, NONE, previous=Labels.of({9: 1}))
    assert as_dict(chosen) == {1: 0, 2: 0, 3: 0, 4: 0, 5: 1, 6: 1, 7: 1, 8: 1}


def test_guarded_starts_afresh_from_the_second_opinion_when_the_labels_have_changed():
    policy, previous = Guarded(0.5, distribution(0.9, 0.8, 0.1, 0.2)), Labels.of({1: 1})
    assert as_dict(policy.start(Labels.of({0: 0}), previous, same_labels=True)) == {1: 1}
    assert as_dict(policy.start(Labels.of({0: 0}), previous, same_labels=False)) == {
        1: 0,
        2: 1,
        3: 1,
    }


def test_a_tutored_backbone_keeps_the_second_opinions_surest_beside_its_own():
    policy = Guarded(0.5, distribution(0.9, 0.9, 0.9, 0.8, 0.6, 0.1), tutored=True)
    started = policy.start(Labels.of({0: 0}), Labels.of({1: 0, 4: 0}), same_labels=True)
    assert sorted(started.subjects.tolist()) == [1, 2, 3, 4, 5]


def test_guarded_drops_what_new_labels_have_put_in_doubt():
    policy = Guarded(0.5, distribution(0.9, 0.9, 0.9))
    examples = policy.examples(Labels.of({0: 1}), Labels.of({1: 0, 2: 1}))
    assert as_dict(examples.labels) == {0: 1, 1: 0}


@given(st.integers(0, 10**6), st.floats(-1, 1))
def test_no_policy_takes_a_labelled_or_unconfident_subject(seed, threshold):
    shares = torch.rand(2, 30, generator=torch.Generator().manual_seed(seed)).tolist()
    answers, labels = responses(*shares[0]), Labels.of({3: 0, 7: 1})
    for policy in Paper(threshold), Guarded(threshold, distribution(*shares[1])):
        chosen = policy.pseudo_labels(answers, labels, NONE)
        assert len(as_dict(chosen).keys() - {3, 7}) == len(chosen)
        assert (answers.confidence_in(chosen) > threshold).all()
