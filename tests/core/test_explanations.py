import pytest
import torch

from sitgraph_core.explanations import explain
from sitgraph_core.graph import Labels
from sitgraph_core.suspects import find_suspects
from tests.core.synthetic import edges, first, fitted, linked_views, noisy_views

TRUTH = torch.arange(300) % 3
EDGES = torch.cat([edges(TRUTH, 3, alike=True), edges(TRUTH, 1, alike=False)], dim=1)


@pytest.fixture(scope="module")
def quick():
    return fitted(linked_views(TRUTH, EDGES, signal=0.3), first(45, TRUTH))


def test_the_named_label_is_the_one_whose_loss_would_cost_most(quick):
    answers, ridge = quick.probabilities.argmax(1), quick._ridge
    drivers = explain(quick, answers).labels
    x = (quick.views.x * quick.view_scale).double()
    noisy = x[:45] @ x[:45].T + torch.diag(quick.trust.noise / ridge.label_weights)
    # Column j is how every score moves with label j's target.
    effects = torch.linalg.solve(noisy, x[:45] @ x.T).T * (TRUTH[:45] == answers[:, None])
    assert (drivers.nodes[:, 0] == effects.argmax(1)).float().mean() > 0.99
    assert (drivers.shares.diff(dim=1) <= 0).all()
    assert (drivers.shares.sum(1) <= 1.001).all()


def test_cutting_the_named_neighbour_costs_more_than_cutting_another(quick):
    answers = quick.probabilities.argmax(1)
    drivers, chosen = explain(quick, answers).neighbours, torch.arange(45, 300, 5)
    pairs = {frozenset(pair) for pair in EDGES.T.tolist()}
    named = {frozenset([node, int(drivers.nodes[node, 0])]) for node in chosen.tolist()}
    others = {min((p for p in pairs - named if node in p), key=sorted) for node in chosen.tolist()}
    assert named <= pairs

    def confidence_without(cut):
        kept = torch.tensor([frozenset(pair) not in cut for pair in EDGES.T.tolist()])
        model = fitted(linked_views(TRUTH, EDGES[:, kept], signal=0.3), quick.labels)
        return model.probabilities[chosen, answers[chosen]].mean()

    assert confidence_without(named) < confidence_without(others) - 0.02


def test_guilt_by_association_shows_as_a_text_that_disagrees():
    truth = torch.arange(300) % 2
    links = edges(truth, 5, alike=True)
    links = links[:, (links != 100).all(0)]
    bad_company = torch.stack([torch.full((10,), 100), torch.arange(1, 21, 2)])
    views = linked_views(truth, torch.cat([links, bad_company], dim=1), signal=0.7)
    quick = fitted(views, first(40, truth))
    answers = quick.probabilities.argmax(1)
    found = explain(quick, answers)
    assert (answers[100], found.text_probabilities[100].argmax()) == (1, 0)
    assert found.graph_share[100] > 0.9
    assert set(found.neighbours.nodes[100].tolist()) <= set(range(1, 21, 2))


def test_without_edges_nothing_comes_from_the_graph():
    quick = fitted(noisy_views(TRUTH, [0.5]), first(9, TRUTH))
    found = explain(quick, quick.probabilities.argmax(1))
    assert found.neighbours.shares.max() == found.graph_share.max() == 0
    torch.testing.assert_close(found.text_probabilities, quick.probabilities)


def test_flipped_labels_are_the_most_suspect_and_a_lone_label_is_not():
    classes = TRUTH[:100].clone()
    classes[:8], classes[99] = (classes[:8] + 1) % 3, 3
    quick = fitted(noisy_views(TRUTH, [0.9, 0.9]), Labels(torch.arange(100), classes))
    suspects = find_suspects(quick, limit=100)
    assert {suspect.node for suspect in suspects[:8]} == set(range(8))
    assert all(suspect.suggested == TRUTH[suspect.node] for suspect in suspects[:8])
    assert 99 not in {suspect.node for suspect in suspects}
    chances = [suspect.given_probability for suspect in suspects]
    assert chances == sorted(chances)
