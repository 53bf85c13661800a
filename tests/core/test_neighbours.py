import random
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_core.neighbours import NOBODY, Neighbours

NODES = st.integers(0, 9)
EDGES = st.lists(st.tuples(NODES, NODES), max_size=30)


def neighbours(edges):
    return Neighbours(np.array(edges, np.int64).reshape(-1, 2).T, 10)


def samples(graph):
    return (
        graph.mean_degree,
        graph.edges_among(range(10)),
        [
            (
                graph.degree(node),
                graph.tree(node, (2, 2)),
                graph.ego(node, (2, 2), 4),
                graph.walk(node, 5, 0.1, random.Random(0)),
            )
            for node in range(10)
        ],
    )


@given(EDGES, NODES, NODES)
def test_a_hidden_edge_is_one_that_was_never_there(edges, a, b):
    never = neighbours([edge for edge in edges if set(edge) != {a, b}])
    graph = neighbours([*edges, (a, b)])
    before = samples(graph)
    assert (
        samples(graph.hiding((a, b)))
        == samples(graph.without(np.array([(b, a)])))
        == samples(never)
    )
    assert samples(never.hiding((a, b))) == samples(never)
    assert samples(graph) == before


@given(EDGES, NODES)
def test_samples_follow_edges_and_keep_their_bounds(edges, node):
    graph, linked = neighbours(edges), {frozenset(edge) for edge in edges}
    assert set(graph.of(node)) == {other for other in range(10) if {node, other} in linked} - {node}
    tree = graph.tree(node, (3, 2))
    assert len(tree) == 10
    for parent, child in zip([0, 0, 0, 1, 1, 2, 2, 3, 3], tree[1:], strict=True):
        assert child == NOBODY or {tree[parent], child} in linked
    ego = graph.ego(node, (3, 2), 5)
    assert min(1 + graph.degree(node), 4) <= len(ego) <= 5
    assert all(set(step) in linked for step in list(ego.items())[1:])
    walk = graph.walk(node, 4, 0.1, random.Random(0))
    assert len(set(walk)) == len(walk) <= 4
    assert all(set(step) in linked for step in pairwise(walk))
