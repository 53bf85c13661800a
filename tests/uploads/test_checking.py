"""The checks' own logic, without a service."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app.uploads import names
from sitgraph.app.uploads.checking import check, new_graph
from sitgraph.app.uploads.content import Findings
from sitgraph.app.uploads.json_body import GraphOutline, JsonContent


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("hashtag", "#One, #हिन्दी🙂 #1 a#b &#39; https://x.example/#top", ["one", "हिन्दी"]),
        ("mention", "@ana. me@x.example @lee@y.example /u/kim", ["ana", "lee@y.example", "kim"]),
        (
            "url",
            "(http://x.example/a), http://x.example/b_(c).",
            ["http://x.example/a", "http://x.example/b_(c)"],
        ),
    ],
)
def test_names_are_found_in_a_text(kind, text, expected):
    assert names.in_text(kind, text) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "http://a/1,2;http://b",
        "http://a/1,2 | http://b",
        "['http://a/1,2', 'http://b']",
        '["http://a/1,2", "http://b"]',
        [{"url": "http://short", "expanded_url": "http://a/1,2"}, None, "http://b"],
    ],
)
def test_a_list_is_the_same_however_it_is_written(cell):
    assert names.in_cell("url", cell) == ["http://a/1,2", "http://b"]


NODES = st.integers(0, 7)


@given(
    st.lists(st.tuples(st.sampled_from("uvwxyz"), NODES)),
    st.lists(st.tuples(NODES, NODES), max_size=3),
    st.dictionaries(NODES, st.integers(0, 11), max_size=3),
)
def test_the_counts_are_those_of_the_graph_with_every_edge_spelt_out(engagements, edges, parents):
    body = GraphOutline(
        name="g",
        nodes=[{"id": n, "text": "", "parents": {"reply": parents.get(n, [])}} for n in range(8)],
        edges=[{"source": source, "target": target} for source, target in edges],
        engagements=[{"user": user, "node": node} for user, node in engagements],
    )
    upload = check(JsonContent(body, Findings()), new_graph(body))
    shared = [(a[1], b[1]) for a, b in combinations(engagements, 2) if a[0] == b[0]]
    inside = [pair for pair in parents.items() if pair[1] < 8]
    joined = {node for pair in edges + shared + inside if pair[0] != pair[1] for node in pair}
    assert upload.report.isolated_nodes == 8 - len(joined)
    assert upload.report.outside_parents == len(parents) - len(inside)
    firsts = [each not in engagements[:at] for at, each in enumerate(engagements)]
    assert upload.is_first_engagement.tolist() == firsts
