from dataclasses import replace

import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from sitgraph_core.graph import Graph
from sitgraph_core.local import Arrivals, LocalModel
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.core.synthetic import accuracy, edges, grouped, noisy_graph

TRUTH = torch.arange(600) % 3
NEW = 60
NO_EDGES = torch.zeros(2, 0, dtype=torch.long)


def sure(truth):
    return (3.0 * F.one_hot(truth)).softmax(dim=1)


def taught(graph, served):
    transforms = Transforms()
    model = LocalModel.fit(graph, build_views(graph, transforms), served)
    stored = safetensors.torch.save(model.tensors())
    return LocalModel.load(safetensors.torch.load(stored)), transforms


def arriving(graph, served, count=NEW, **changes):
    """The first nodes arrive, with their ties."""
    new = replace(graph, texts=graph.texts[:count], text_vectors=graph.text_vectors[:count])
    return Arrivals(replace(new, **{"features": graph.features[:count]} | changes), served[count:])


def scored(graph, served, **changes):
    model, transforms = taught(graph, served)
    return model.score(arriving(graph, served, **changes), transforms)


def test_it_answers_as_the_served_model_does(graph, quick):
    answers = scored(graph, quick.probabilities, count=15)
    assert accuracy(answers.probabilities, quick.probabilities[:15].argmax(1)) > 0.9
    assert not answers.explanations.labels.shares.any()


@pytest.mark.parametrize("step", [0, 1], ids=["homophily", "heterophily"])
def test_neighbours_decide_where_the_text_cannot(step):
    ends = edges(TRUTH, 2, alike=True)
    ends[1] = (ends[1] + step) % 600
    answers = scored(noisy_graph(TRUTH, 0, edge_index=ends, directed=True), sure(TRUTH))
    assert accuracy(answers.probabilities, TRUTH[:NEW]) > 0.95
    assert answers.explanations.graph_share.mean() > 0.8
    assert answers.explanations.text_probabilities.amax(1).mean() < 0.5


def test_mates_decide_and_are_named():
    groups = grouped(*(range(start, 600, 60) for start in range(60)))
    answers = scored(noisy_graph(TRUTH, 0, groups=groups), sure(TRUTH))
    assert accuracy(answers.probabilities, TRUTH[:NEW]) == 1
    named = answers.explanations.neighbours.nodes
    assert (named >= NEW).all()
    assert (named % 60 == torch.arange(NEW)[:, None]).all()


def test_a_noisy_kind_is_ignored_and_an_unseen_one_is_like_any_edge():
    ends = torch.cat([edges(TRUTH, 2, alike=alike) for alike in (True, False)], dim=1)
    kind, served = torch.arange(2400) // 1200, sure(TRUTH)
    graph = noisy_graph(TRUTH, 0, edge_index=ends, kinds=["reply", "noise"], edge_kind=kind)
    model, transforms = taught(graph, served)

    def right(**changes):
        answers = model.score(arriving(graph, served, **changes), transforms)
        return accuracy(answers.probabilities, TRUTH[:NEW])

    assert right(kinds=["noise", "reply"], edge_kind=1 - kind) == right() > 0.97
    assert right(kinds=["reply"], edge_index=ends[:, 1200:], edge_kind=None) < 0.6
    assert right(kinds=["quote"], edge_index=ends[:, :1200], edge_kind=None) > 0.9


def test_new_nodes_in_a_batch_help_each_other():
    graph, served = noisy_graph(TRUTH, 0, edge_index=edges(TRUTH, 2, alike=True)), sure(TRUTH)
    # The first 30 reach a known node only through one of the next 30.
    chains = torch.stack([torch.arange(NEW), torch.arange(NEW) + 30])
    assert accuracy(scored(graph, served, edge_index=chains).probabilities[:30], TRUTH[:30]) > 0.8


@pytest.mark.parametrize("signal", [0, 0.3, 2])
def test_a_node_without_edges_is_as_sure_as_its_text_deserves(signal):
    truth = torch.arange(1800) % 3
    graph = noisy_graph(truth, signal, edge_index=edges(truth, 2, alike=True))
    found = scored(graph, sure(truth), count=900, edge_index=NO_EDGES)
    confidence, answers = found.probabilities.max(dim=1)
    deserved = sure(truth)[torch.arange(900), answers].mean()
    assert abs(confidence.mean() - deserved) < 0.05
    assert not found.explanations.graph_share.any()


@pytest.mark.parametrize("count", [0, 3])
def test_edges_do_no_harm_where_the_fit_saw_hardly_any(count):
    ends = edges(TRUTH, 1, alike=False)
    graph = noisy_graph(TRUTH, 2, edge_index=ends[:, 100 : 100 + count])
    assert accuracy(scored(graph, sure(TRUTH), edge_index=ends).probabilities, TRUTH[:NEW]) > 0.95


@pytest.mark.parametrize("before", [True, False])
@pytest.mark.parametrize("after", [True, False])
def test_features_may_come_or_go_and_no_transform_changes(before, after):
    features = [{"client": f"app {own}", "age": own} for own in TRUTH.tolist()]
    graph = noisy_graph(TRUTH, 0, features=features if before else ())
    model, transforms = taught(graph, sure(TRUTH))
    stored = safetensors.torch.save(transforms)
    arrivals = arriving(graph, sure(TRUTH), features=features[:NEW] if after else ())
    right = accuracy(model.score(arrivals, transforms).probabilities, TRUTH[:NEW])
    assert right == 1 if before and after else right < 0.6
    assert safetensors.torch.save(transforms) == stored


def test_a_thousand_classes_in_low_rank():
    truth = torch.arange(3000) % 1000
    graph = noisy_graph(truth, 0.5, edge_index=edges(truth, 4, alike=True))
    meanings = F.normalize(torch.randn(1000, 64, generator=torch.Generator().manual_seed(0)))
    answers = scored(graph, (12 * meanings[truth] @ meanings.T).softmax(dim=1))
    assert accuracy(answers.probabilities, truth[:NEW]) > 0.9


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 1, 1e300]))),
    st.lists(st.sets(st.integers(0, 5)).map(sorted), max_size=3),
    st.lists(st.sampled_from([0.0, 0.5, 1.0]), min_size=6, max_size=6),
    st.integers(1, 6),
)
def test_any_small_graph_gives_probabilities(ties, groups, chances, count):
    ties = torch.tensor(ties, dtype=torch.double).view(-1, 3).T
    graph = Graph([""] * 6, torch.eye(6), ties[:2].long(), ties[2], groups=grouped(*groups))
    served = torch.tensor([[chance, 1 - chance] for chance in chances])
    answers = scored(graph, served, count=count)
    torch.testing.assert_close(answers.probabilities.sum(1), torch.ones(count))
    assert answers.explanations.neighbours.shares.sum(1).max() < 1 + 1e-5
    assert answers.explanations.graph_share.isfinite().all()
