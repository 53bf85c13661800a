from unittest.mock import patch

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_core.examples import Head
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.links.features import NAMES, PairFeatures
from sitgraph_core.links.pairs import draw_examples, edge_codes, pair_codes, pair_ends
from sitgraph_core.links.quick import PairModel
from sitgraph_core.links.search import missing_links
from sitgraph_core.links.task import LinkTask
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.core.synthetic import edges, noisy

NODES = st.integers(0, 11)
PAIRS = st.tuples(NODES, NODES).filter(lambda pair: pair[0] != pair[1])


def features_of(graph, views, pairs):
    edge_index = torch.tensor(pairs, dtype=torch.long).view(-1, 2).T
    return PairFeatures(Graph(graph.texts, graph.text_vectors, edge_index), views)


@given(st.integers(0, 2**31 - 1), st.integers(1, 2**31 - 1))
def test_a_code_names_one_pair_in_either_order_and_no_node(a, b):
    code, reverse = pair_codes([(a, b), (b, a)])
    assert code == reverse >= 2**32
    assert pair_ends([code]).tolist() == [sorted([a, b])]


@given(st.lists(PAIRS, max_size=200), st.integers(0, 80))
def test_drawn_examples_are_distinct_balanced_and_right(pairs, count):
    codes = edge_codes(np.array(pairs, np.int64).reshape(-1, 2))
    unlinked, linked = draw_examples(codes, 12, count, np.random.default_rng(0))
    assert (
        len(set(unlinked))
        == len(set(linked))
        == len(linked)
        == min(count, len(codes), 66 - len(codes))
    )
    assert set(linked) <= set(codes)
    assert not set(unlinked) & set(codes)


@patch("sitgraph_core.links.features._HUB", 4)
@given(st.lists(PAIRS, max_size=40), PAIRS)
def test_features_are_symmetric_and_blind_to_the_pairs_own_edge(graph, views, others, pair):
    others, both_ways = (
        [other for other in others if set(other) != set(pair)],
        torch.tensor([pair, pair[::-1]]),
    )
    without = features_of(graph, views, others)(both_ways)
    torch.testing.assert_close(features_of(graph, views, [*others, pair])(both_ways), without)
    torch.testing.assert_close(without[0], without[1])


def test_paths_and_degrees_are_counted_as_drawn(graph, views):
    """0 and 1 share the neighbour 2, and 5 is three steps from 0."""
    features = features_of(graph, views, [(0, 1), (0, 2), (1, 2), (0, 3), (3, 4), (4, 5)])
    near, far = (
        dict(zip(NAMES, row, strict=True))
        for row in features(torch.tensor([(0, 1), (0, 5)])).expm1().tolist()
    )
    counted = [
        round(near[name]) for name in ("common_neighbours", "smaller_degree", "larger_degree")
    ]
    assert counted == [1, 1, 2]
    assert far["common_neighbours"] == near["paths_of_three"] == 0 < far["paths_of_three"]


def test_the_search_scores_few_pairs_and_finds_nearly_all_of_the_best(monkeypatch):
    truth = torch.arange(3000) % 30
    graph = Graph(
        [""] * 3000, noisy(truth, 1, torch.Generator().manual_seed(0)), edges(truth, 2, alike=True)
    )
    features, others = PairFeatures(graph, build_views(graph, Transforms())), torch.arange(3000)
    prior = PairModel(torch.zeros(0, len(NAMES)), Labels.of({}))
    head, sizes, compute = Head(prior.weight, prior.bias), [], PairFeatures.__call__
    monkeypatch.setattr(
        PairFeatures,
        "__call__",
        lambda self, pairs: sizes.append(len(pairs)) or compute(self, pairs),
    )
    for node in range(5):
        scores = head.logits(compute(features, torch.stack([others * 0 + node, others], dim=1)))[
            :, 1
        ]
        scores[[node, *graph.neighbours.of(node)]] = -torch.inf
        found, _ = missing_links(features, head, node, 10)
        assert torch.isin(found, scores.topk(10).indices).sum() >= 9
    assert max(sizes) <= 512


def test_a_new_label_leaves_most_pairs_their_numbers_and_codes_survive_the_rest(graph, views):
    features, codes = PairFeatures(graph, views), pair_codes([(0, 3), (0, 1), (7, 8)]).tolist()
    before = LinkTask.with_unlabelled(features, Labels.of({codes[0]: 1, codes[1]: 0}), None)
    assert len(before.codes.unique()) == len(before) > 1000
    new = next(
        code
        for code in pair_codes([(9, other) for other in range(10, 90)]).tolist()
        if code not in before.codes
    )
    after = LinkTask.with_unlabelled(
        features, before.coded(before.labels) + Labels.of({new: 0}), None
    )
    assert (after.codes != before.codes).sum() == 1
    carried = after.numbered(before.coded(Labels.of({2: 1, 500: 0})))
    assert (carried.subjects.tolist(), carried.classes.tolist()) == ([500], [0])
