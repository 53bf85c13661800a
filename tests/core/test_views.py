from dataclasses import replace

import pytest
import safetensors.torch
import torch

from sitgraph_core.graph import Graph, Labels
from sitgraph_core.own_views import principal
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.core.synthetic import dense, fitted

NO_EDGES = torch.zeros(2, 0, dtype=torch.long)


def blank(size, **fields):
    return replace(Graph([""] * size, torch.ones(size, 8), NO_EDGES), **fields)


def accuracy(graph, truth, labelled=12):
    labels = Labels(torch.arange(labelled), truth[:labelled])
    quick = fitted(build_views(graph, Transforms()), labels, int(truth.max()) + 1)
    return (quick.probabilities.argmax(1) == truth)[labelled:].float().mean()


def test_adjacency_is_that_of_equation_1_normalised():
    graph = blank(4, edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 2]]))
    matrix = torch.tensor([[1.0, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
    scale = matrix.sum(1).rsqrt()
    torch.testing.assert_close(dense(graph)[""], scale[:, None] * matrix * scale)


def test_directed_edges_are_heard_at_the_right_end():
    sides = dense(blank(2, edge_index=torch.tensor([[0], [1]]), directed=True))
    assert (sides["incoming_"] > 0).tolist() == [[True, False], [True, True]]
    assert (sides["outgoing_"] > 0).tolist() == [[True, True], [False, True]]


def test_the_unit_of_edge_weights_does_not_matter(graph):
    weight = torch.rand(
        graph.edge_index.shape[1], generator=torch.Generator().manual_seed(0)
    ).double()
    small, huge, equal = (
        dense(replace(graph, edge_weight=values))[""] for values in (weight, weight * 1e300, None)
    )
    torch.testing.assert_close(small, huge)
    assert not torch.allclose(small, equal, atol=0.01)


def test_stored_transforms_give_the_same_views(graph):
    graph = replace(graph, features=[{"age": node, "kind": str(node % 4)} for node in range(90)])
    transforms = Transforms()
    first = build_views(graph, transforms)
    stored = Transforms(safetensors.torch.load(safetensors.torch.save(transforms)))
    assert torch.equal(build_views(graph, stored).x, first.x)


def test_stored_transforms_keep_a_nodes_view_when_others_change(graph):
    transforms = Transforms()
    whole = build_views(replace(graph, edge_index=NO_EDGES), transforms)
    part = build_views(Graph(graph.texts[:5], graph.text_vectors[:5], NO_EDGES), transforms)
    torch.testing.assert_close(part.x, whole.x[:5], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "features",
    [
        lambda node: {"followers": 10 ** (1 + 3 * (node % 2)) + node},
        lambda node: {"reports": node % 2},
        lambda node: {"joined": 1.7e9 + 1e5 * (node % 2) + node},
        lambda node: {"client": ["web", "bot"][node % 2], "session": f"s{node}"},
        lambda node: {"verified": bool(node % 2)} | ({"age": node % 7} if node % 3 else {}),
    ],
    ids=["heavy-tailed", "zero", "timestamp", "category", "boolean and missing"],
)
def test_features_alone_can_decide(features):
    graph = blank(100, features=[features(node) for node in range(100)])
    assert accuracy(graph, torch.arange(100) % 2) == 1


def test_structure_alone_can_decide(graph, truth):
    assert accuracy(blank(90, edge_index=graph.edge_index), truth) > 0.8


def test_text_alone_can_decide(graph, truth):
    assert accuracy(replace(graph, edge_index=NO_EDGES), truth) > 0.7


@pytest.mark.parametrize("size", [2, 3, 40])
def test_a_graph_with_nothing_to_tell_nodes_apart_gives_even_odds(size):
    views = build_views(blank(size, features=[{"same": 5}] * size), Transforms())
    probabilities = fitted(views, Labels.of({0: 0, 1: 1}), 2).probabilities
    torch.testing.assert_close(probabilities, torch.full((size, 2), 0.5), atol=0.01, rtol=0)


def test_spreading_after_the_projection_is_the_same_as_before_it(graph, monkeypatch):
    monkeypatch.setattr("sitgraph_core.transforms._MAX_FITTED_ROWS", 80)
    matrix, x = dense(graph)[""], torch.randn(90, 70, generator=torch.Generator().manual_seed(0))
    after = principal(x, "text", Transforms(), spread=matrix.matmul)
    before = principal(matrix @ x, "text", Transforms())
    torch.testing.assert_close(after @ after.T, before @ before.T, atol=1e-3, rtol=0)
