import random

import torch
from scipy.sparse import csr_array

from sitgraph_core.graph import Labels
from sitgraph_core.policies import Guarded
from sitgraph_core.student import _word_scores, learn
from tests.core.synthetic import accuracy, first, fitted, linked_views


def taught(quick):
    policy = Guarded(0.7, quick.probabilities)
    pseudo_labels = policy.start(quick.labels, Labels.of({}), same_labels=False)
    weight, offsets = learn(quick, policy.examples(quick.labels, pseudo_labels))
    return quick.views.x @ weight + offsets


def test_the_student_beats_its_teacher_with_words_that_no_label_contains():
    truth, rng = torch.arange(1500) % 3, random.Random(0)
    texts = [" ".join(f"w{k}x{rng.randrange(400)}" for _ in range(5)) for k in truth.tolist()]
    views = linked_views(truth, torch.zeros(2, 0).long(), signal=0.5, texts=texts)
    quick = fitted(views, first(12, truth))
    assert accuracy(taught(quick), truth) > accuracy(quick.probabilities, truth) + 0.08


def test_a_graph_without_words_and_a_class_without_examples_are_no_trouble():
    truth = torch.arange(300) % 2
    quick = fitted(linked_views(truth, torch.zeros(2, 0).long(), signal=1), first(10, truth), 3)
    assert accuracy(taught(quick), truth) > 0.95


def test_a_node_hardly_hears_the_echo_of_its_own_pseudo_label():
    rng = random.Random(0)
    words = csr_array([[0.3 * (rng.random() < 0.02) for _ in range(500)] for _ in range(400)])
    arbitrary = torch.arange(400) % 2
    scores = _word_scores(words.astype("float32"), torch.eye(2)[arbitrary])
    assert 0.4 < accuracy(scores, arbitrary) < 0.65
