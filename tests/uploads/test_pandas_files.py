"""Tables as pandas saves them."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app.uploads.nested_cells import from_literal
from tests.uploads.forms import joins, nodes, refusal, upload

pytestmark = pytest.mark.sqlite

POSTS = pd.DataFrame({"id": [1, 2, 3], "text": ["a", "b", "c"], "to": [None, 1, 2]})


@pytest.mark.parametrize(
    "saved",
    [
        POSTS.to_csv(),
        pd.read_csv(io.StringIO(POSTS.iloc[[0, 1, 2, 2]].reset_index(drop=True).to_csv())).to_csv(),
        POSTS.iloc[[2, 0, 1]].to_parquet(),
        POSTS.drop(columns="id").set_axis(pd.RangeIndex(1, 4, name="id")).to_parquet(),
    ],
    ids=["index", "index read back", "shuffled", "range of ids"],
)
def test_an_index_and_whole_numbers_with_gaps_change_nothing(service, saved):
    graph = upload(service, nodes=saved, parent="to")
    stored = {key: (node["text"], node["metadata"]) for key, node in nodes(service, graph).items()}
    assert stored == {"1": ("a", None), "2": ("b", None), "3": ("c", None)}
    assert joins(service, graph)[0] == {("2", "reply", "1", 1), ("3", "reply", "2", 1)}


def test_other_files_may_have_their_ids_as_floats(service):
    graph = upload(
        service,
        nodes=POSTS.to_csv(),
        edges="source,target\n1.0,2.0\n",
        engagements="user,post\nu,1.0\nu,3\n",
        labels="id,label\n3.0,spam\n",
    )
    edges, groups, _ = joins(service, graph)
    assert (edges, groups) == ({("1", "link", "2", 1)}, {("engagement", "u"): {"1", "3"}})
    assert nodes(service, graph)["3"]["label"] == "spam"


def test_lists_in_cells_are_lists(service):
    table = POSTS.assign(
        to=[[], [1], np.array([1, 2])], forums=[["a, b"], np.array(["a, b", "c"]), None]
    )
    graph = upload(service, nodes=table.to_csv(), parent="to", groups='{"forum": "forums"}')
    edges, groups, awaited = joins(service, graph)
    assert {(edge[0], edge[2]) for edge in edges} == {("2", "1"), ("3", "1"), ("3", "2")}
    assert (groups, awaited) == ({("forum", "a, b"): {"1", "2"}, ("forum", "c"): {"2"}}, {})


@given(st.lists(st.text("a1 ,'\"\\{}[]é\n"), max_size=30))
def test_a_list_is_read_back_as_python_and_numpy_print_it(names):
    assert from_literal(str(names)) == from_literal(str(np.array(names, object))) == names


@pytest.mark.parametrize("as_table", [pd.DataFrame, pd.json_normalize])
def test_mastodon_statuses_as_csv_give_the_same_graph_as_json(service, as_table):
    status = {"id": "1", "uri": "u", "content": "<p>hi</p>", "spoiler_text": "", "reblog": None}
    status |= {"account": {"acct": "ana"}, "tags": [{"name": "rain", "url": "u"}]}
    statuses = [status, status | {"id": "2", "content": "", "tags": [], "reblog": status}]
    graph = upload(service, nodes=as_table(statuses).to_csv())
    edges, groups, _ = joins(service, graph)
    assert edges == {("2", "boost", "1", 1)}
    assert groups == {("author", "ana"): {"1", "2"}, ("hashtag", "rain"): {"1", "2"}}
    assert nodes(service, graph)["2"]["text"] == "hi"


def test_what_cannot_be_read_back_is_refused_with_a_way_to_save_it(service):
    assert 'orient="records"' in refusal(service, nodes=POSTS.to_json())
    table = POSTS.assign(tags=[[{"name": "a", "at": pd.Timestamp(0)}], [], []])
    assert "column tags: holds an object" in refusal(service, nodes=table.to_csv(), hashtag="tags")


def test_a_text_that_was_saved_as_a_formula_is_not_lost(service):
    POSTS.assign(text=["=) hello", "b", "c"]).to_excel(file := io.BytesIO())
    assert nodes(service, upload(service, nodes=file.getvalue()))["1"]["text"] == "=) hello"


def test_a_list_of_numbers_gives_a_feature_for_each(service):
    saved = POSTS.assign(features=[[7]] * 3, vector=[[0.5, 2]] * 3).to_parquet()
    stored = nodes(service, upload(service, nodes=saved, features="vector"))
    assert stored["1"]["features"] == {"0": 7, "vector.0": 0.5, "vector.1": 2}
