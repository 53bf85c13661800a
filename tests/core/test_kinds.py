from dataclasses import replace
from itertools import combinations

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from sitgraph_core import similar_text
from sitgraph_core.explanations import explain
from sitgraph_core.graph import Graph
from sitgraph_core.progress import Progress
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.core.synthetic import accuracy, dense, edges, first, fitted, grouped, noisy_graph

TRUTH = torch.arange(300) % 3
AUTHORS = [range(start + own, start + 30, 3) for start in range(0, 300, 30) for own in range(3)]
memberships = st.lists(st.sets(st.integers(0, 11), max_size=12).map(sorted), max_size=5)
quickly = settings(max_examples=40, deadline=None, derandomize=True)


def views_of(graph):
    return build_views(graph, Transforms())


def blank(size, **fields):
    return replace(Graph([""] * size, torch.ones(size, 2), torch.zeros(2, 0).long()), **fields)


def test_one_kind_has_the_plain_views_whatever_its_name(graph, views):
    kind = torch.ones(graph.edge_index.shape[1], dtype=torch.long)
    named = views_of(replace(graph, kinds=["author", "reply"], edge_kind=kind, groups=grouped([4])))
    assert named.names == views.names
    assert torch.equal(named.x, views.x)
    assert views.names[3:] == [
        "neighbour_text",
        "community_text",
        "neighbour_words",
        "community_words",
        "structure",
    ]


@pytest.mark.parametrize("kinds", [["telling", "noise"], ["noise", "telling"]])
def test_a_kind_that_is_noise_gets_less_trust_than_one_that_tells(kinds):
    ends = torch.cat([edges(TRUTH, 3, alike=kind == "telling") for kind in kinds], dim=1)
    graph = noisy_graph(TRUTH, 0.2, edge_index=ends)
    apart = replace(graph, kinds=kinds, edge_kind=torch.arange(1800) // 900)
    mixed, quick = (fitted(views_of(each), first(45, TRUTH)) for each in (graph, apart))
    telling, noise = (
        sum(map(quick.weights_by_name.get, quick.views.propagated(side)))
        for side in ("telling:", "noise:")
    )
    assert telling > 5 * noise > 0
    assert accuracy(quick.probabilities, TRUTH) > accuracy(mixed.probabilities, TRUTH)


def test_each_kind_has_its_own_unit_of_weight():
    graph = blank(4, edge_index=torch.tensor([[0, 1, 2], [1, 2, 3]]), kinds="ab")
    graph = replace(graph, edge_kind=torch.tensor([0, 0, 1]))
    even, uneven = (
        dense(replace(graph, edge_weight=torch.tensor([1, 2, weight], dtype=torch.double)))[""]
        for weight in (1, 1e300)
    )
    torch.testing.assert_close(even, uneven)


@pytest.mark.parametrize(("count", "most"), [(2, 23), (8, 24), (16, 24), (40, 24)])
def test_many_kinds_keep_the_views_few(graph, count, most):
    kinds = [f"kind {number}" for number in range(count)]
    views = views_of(replace(graph, kinds=kinds, edge_kind=torch.arange(270) % count))
    assert len(views.names) <= most
    assert len(set(views.kinds) - {""}) == min(count, 16)


@quickly
@given(memberships)
def test_a_group_stands_for_all_edges_among_its_members(groups):
    sides = dense(blank(12, groups=grouped(*groups)))
    expected = torch.eye(12, dtype=torch.bool)
    for one, other in (pair for group in groups for pair in combinations(group, 2)):
        expected[one, other] = expected[other, one] = True
    matrix = sides.get("", torch.eye(12))
    assert torch.equal(matrix > 0, expected)
    # Only a properly normalised A + I has these.
    torch.testing.assert_close(matrix, matrix.T)
    assert abs(torch.linalg.eigvalsh(matrix).max() - 1) < 1e-5


@quickly
@given(memberships, st.integers(1, 4))
def test_first_mates_are_the_others_of_highest_rank(groups, limit):
    members = grouped(*groups)
    rows, mates = members.first_mates(torch.arange(len(members)), limit, rank=members.nodes)
    for row, (node, group) in enumerate(zip(members.nodes, members.groups, strict=True)):
        expected = [other for other in reversed(groups[group]) if other != node][:limit]
        assert members.nodes[mates[rows == row]].tolist() == expected


def test_a_group_of_two_is_an_edge():
    torch.testing.assert_close(
        dense(blank(4, groups=grouped([0, 1], [1, 2], [3]))),
        dense(blank(4, edge_index=torch.tensor([[0, 1], [1, 2]]))),
    )


def test_a_ubiquitous_group_does_not_drown_a_small_one():
    heard = dense(blank(300, groups=grouped([0, 1], range(290))))[""][0]
    assert heard[1] > 5 * heard[2:].sum()


def test_a_huge_group_is_never_expanded():
    truth = (torch.arange(30_000) >= 20_000).long()
    graph = noisy_graph(truth, 0.3, groups=grouped(range(20_000)))
    labels = first(30_000, truth)[torch.arange(0, 30_000, 2500)]
    quick = fitted(views_of(graph), labels)
    alone = quick.text_only().probabilities
    assert accuracy(quick.probabilities, truth) > accuracy(alone, truth) + 0.05
    assert explain(quick, truth).neighbours.shares[:20_000].min() > 0
    assert graph.neighbours.of(0) in ([1, 2], [2, 1])
    assert graph.neighbours.mean_degree < 4


def test_an_explanation_names_mates_with_their_share_of_the_whole_group():
    quick = fitted(views_of(noisy_graph(TRUTH, 1, groups=grouped(*AUTHORS))), first(30, TRUTH))
    found = explain(quick, TRUTH).neighbours
    scores = (quick.views.x @ quick.weight)[:, 0].clamp(min=0)
    mates = torch.tensor(AUTHORS[0][1:])
    shares, places = F.normalize(scores[mates], p=1, dim=0).topk(3)
    assert found.nodes[0].tolist() == mates[places].tolist()
    torch.testing.assert_close(found.shares[0], shares)


@pytest.mark.parametrize(
    ("wanted", "groups", "expected"),
    [
        (None, [[0]], True),
        (None, [[0, 1]], False),
        (True, [[0, 1]], True),
        (False, [], False),
    ],
)
def test_similar_text_joins_when_asked_or_when_nothing_else_does(wanted, groups, expected):
    graph = noisy_graph(TRUTH, 1, similar_text=wanted, groups=grouped(*groups))
    assert ("similar_text" in views_of(graph).kinds) == expected
    assert graph.neighbours.of(5) == []


@pytest.mark.parametrize("size", [2, 3, 40])
def test_texts_that_are_all_the_same_are_not_joined(size):
    views = views_of(blank(size, similar_text=None))
    assert not views.x.any()


@pytest.mark.parametrize("block", [4096, 64])
def test_similar_texts_are_joined_in_one_block_or_many(monkeypatch, block):
    monkeypatch.setattr(similar_text, "_BLOCK", block)
    adjacency = similar_text.similar_texts(noisy_graph(TRUTH, 2).text_vectors, Progress())
    nodes, others = (adjacency @ torch.eye(300)).fill_diagonal_(0).nonzero().T
    assert adjacency.connected.all()
    assert (TRUTH[nodes] == TRUTH[others]).float().mean() > 0.9


def test_building_views_reports_at_every_hop(graph):
    phases = []
    build_views(graph, Transforms(), Progress(lambda phase, *_: phases.append(phase)))
    assert set(phases) == {"fitting"}
    assert len(phases) > 2 * (1 + 10) + 20
