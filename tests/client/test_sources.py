"""Uploading files, DataFrames, NetworkX graphs and dicts."""

import gzip
import io
import tracemalloc
from decimal import Decimal

import httpx
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sitgraph_client import ApiError, Client, InvalidInput, JobFailed

QUICK = {"rounds": 0}
LONG = 2**62 + 1


def by_id(graph):
    return {node["id"]: node for node in graph.nodes()}


def edges(graph):
    return sorted((e["source"], e["target"], e["kind"], e["weight"]) for e in graph.edges())


def test_a_dry_run_reports_and_stores_nothing(client, posts):
    report = client.dry_run(posts)
    assert (report["nodes"], report["files"][0]["suggestions"]["parent"]) == (90, ["reply_to"])
    assert "no column 'nope'" in client.dry_run(posts, parent="nope")["problems"][0]
    assert client.dry_run(posts, label=[])["classes"] == {}
    assert list(client.graphs()) == []


def test_paths_and_open_files_of_any_kind_and_several_at_once(client, tmp_path):
    (packed := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b'id,"text, full"\na,one\n'))
    with gzip.open(packed) as unpacked:
        sources = [packed, unpacked, io.StringIO('id,"text, full"\nb,é\n')]
        graph = client.upload(sources, text="text, full", edges=[("a", "b", 2)])
    assert {id: node["text"] for id, node in by_id(graph).items()} == {"a": "one", "b": "é"}
    assert (graph.created["name"], edges(graph)) == ("a", [("a", "b", "link", 2)])


def test_a_file_is_streamed(tmp_path):
    class Drain(httpx.BaseTransport):
        def handle_request(self, request):
            return httpx.Response(200, json={"nodes": sum(map(len, request.stream))})

    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(size := 2**26)
    client = Client(http=httpx.Client(base_url="http://mock", transport=Drain()))
    tracemalloc.start()
    try:
        assert client.dry_run(path)["nodes"] > size
        assert tracemalloc.get_traced_memory()[1] < size / 8
    finally:
        tracemalloc.stop()


def test_a_large_upload_loads_as_a_job_whose_error_is_raised(client):
    rows = [{"id": number, "text": "the " * 150} for number in range(250)]
    graph = client.upload(rows)
    assert graph.created["report"]["nodes"] == 0
    graph.wait(60, progress=False)
    assert graph.report()["nodes"] == 250
    ids = [str(number) for number in range(250)]
    assert list(by_id(graph)) == [node["id"] for node in graph.nodes(range(250))] == ids
    assert list(graph.nodes([])) == []
    graph.add([*rows, {"id": 0, "text": "another"}])
    with pytest.raises(JobFailed, match="251"):
        graph.wait(60, progress=False)


def test_a_frame_keeps_its_ids_gaps_and_types(client):
    frame = pd.DataFrame(
        {
            "id": np.array([LONG, LONG + 2, 7], np.uint64),
            "text": ["NA", None, "007"],
            "label": [1, np.nan, 0],
            "reply_to": pd.array([None, LONG, None], "Int64"),
            "created_at": pd.to_datetime(["2026-03-01T10:00:00.123456789+01:00", None, None]),
            "age": np.array([0.5, np.nan, 2], np.float32),
            "seen": pd.array([True, None, False], "boolean"),
            "tags": [np.array(["x", "y"]), {"x"}, []],
            "forum": pd.Categorical(["a", None, "a"]),
            "price": [Decimal("1.10"), np.datetime64("2026-03-01T00:00:00.000000000"), pd.NaT],
        }
    )
    graph = client.upload(
        frame, parent="reply_to", hashtag="tags", features=["age", "seen"], config=QUICK
    )
    first, second, third = graph.nodes()
    assert [(node["id"], node["text"], node["label"]) for node in (first, second, third)] == [
        (str(LONG), "NA", "1"),
        (str(LONG + 2), "", None),
        ("7", "007", "0"),
    ]
    assert edges(graph) == [(str(LONG + 2), str(LONG), "reply", 1)]
    assert (first["created_at"], second["created_at"]) == ("2026-03-01T09:00:00.123456Z", None)
    assert (first["features"], second["features"]) == ({"age": 0.5, "seen": True}, None)
    assert (first["groups"], second["groups"]) == ({"hashtag": ["x", "y"]}, {"hashtag": ["x"]})
    assert first["metadata"] == {"forum": "a", "price": "1.10"}
    assert second["metadata"] == {"price": "2026-03-01T00:00:00"}
    verdicts = pd.Series([0, np.nan], index=[LONG + 2, 7])
    with pytest.raises(InvalidInput, match="may be row numbers"):
        graph.label(verdicts)
    with pytest.raises(InvalidInput, match="not as a DataFrame"):
        graph.erase(verdicts.to_frame())
    graph.label(verdicts.rename_axis("id"))
    assert [node["label"] for node in graph.nodes()] == ["1", "0", "0"]


@pytest.mark.parametrize("rounded", ["id", "reply_to"])
def test_ids_that_pandas_has_rounded_are_refused(client, rounded):
    frame = pd.DataFrame({"id": [LONG], "text": "a", "reply_to": LONG}).astype({rounded: float})
    with pytest.raises(ApiError, match="may have lost digits"):
        client.upload(frame, parent="reply_to")


def test_an_index_gives_the_ids_unless_it_only_numbers_the_rows(client):
    def ids(frame, **options):
        return list(by_id(client.upload(frame, **options)))

    frame = pd.DataFrame({"text": ["a", "b"]})
    assert ids(frame.set_axis(["x", "y"])) == ["x", "y"]
    assert ids(frame.set_axis(pd.Index([LONG, 5], name="post_id"))) == [str(LONG), "5"]
    assert ids(frame.assign(id=[8, 9]).set_index("id", drop=False)) == ["8", "9"]
    assert ids(frame, id="index") == ["0", "1"]
    with pytest.raises(ApiError, match="no column id"):
        ids(frame)
    with pytest.raises(InvalidInput, match="two columns named 'text'"):
        ids(pd.concat([frame, frame], axis=1))


def network(kind):
    graph = kind(name="net")
    graph.add_node(LONG, text="one", label="a", id="own")
    graph.add_node((0, 1), text="two", label="b", age=np.int64(3))
    return graph


def test_networkx_keeps_direction_kinds_and_parallel_edges(client):
    source = network(nx.MultiDiGraph)
    source.add_edge((0, 1), LONG, key="quote", kind="reply", weight=np.float64(2), source="web")
    source.add_edge((0, 1), LONG, key="boost")
    graph, ends = client.upload(source, features="age", config=QUICK), ("(0, 1)", str(LONG))
    assert (graph.created["name"], graph.created["config"]["directed"]) == ("net", True)
    assert edges(graph) == [(*ends, "link", 1), (*ends, "reply", 2)]
    assert [(n["label"], n["features"], n["metadata"]) for n in graph.nodes()] == [
        ("a", None, {"attribute.id": "own"}),
        ("b", {"age": 3}, None),
    ]
    assert client.dry_run(source, kind="key")["edges"] == {"quote": 1, "boost": 1}


def test_an_undirected_edge_goes_both_ways_where_direction_counts(client):
    (source := network(nx.Graph)).add_edge(LONG, (0, 1))
    assert client.dry_run(source)["edges"] == {"link": 1}
    directed = client.upload(network(nx.DiGraph), config=QUICK)
    assert directed.add(source)["edges"] == 2
    source.add_node(str(LONG))
    with pytest.raises(InvalidInput, match="would have the id"):
        client.upload(source)


def test_a_kind_and_a_weight_count_however_late_they_first_come(client):
    source = nx.path_graph(1500)
    source.add_edge(1498, 1499, kind="reply", weight=-1)
    assert "at least 0" in client.dry_run(source, text=[])["problems"][0]
    source.add_edge(1498, 1499, weight=1)
    assert client.dry_run(source, text=[])["edges"] == {"link": 1498, "reply": 1}


def test_dicts_have_the_apis_own_fields_and_side_tables_come_along(client):
    nodes = [
        {"id": "a", "text": "one", "features": {"age": 1}, "groups": {"author": "ana"}},
        {"id": "b", "text": "two", "parents": {"reply": "a"}, "metadata": {"lang": "en"}},
    ]
    engagements = pd.DataFrame({"user": ["u", "u"], "post": ["a", "b"]})
    graph = client.upload(nodes, labels={"a": "x", "b": None}, engagements=engagements)
    a, b = graph.nodes()
    assert (a["label"], a["features"], b["metadata"]) == ("x", {"age": 1}, {"lang": "en"})
    assert a["groups"] == {"author": ["ana"], "engagement": ["u"]}
    assert edges(graph) == [("b", "a", "reply", 1)]
    assert graph.add(edges=[{"source": "a", "target": "b", "kind": "quote"}])["edges"] == 1
    with pytest.raises(InvalidInput, match="It holds a"):
        graph.add([1, 2])


def test_adding_blanks_no_stored_text_and_a_batch_may_be_empty(client):
    graph = client.upload([{"id": "a", "text": "one"}])
    graph.add([{"id": "a", "label": "x"}, {"id": "b", "text": "two"}])
    (source := nx.Graph([("a", "b")])).add_node("b", text="two")
    assert graph.add(source)["edges"] == 1
    assert graph.add([])["added"] == graph.add(pd.DataFrame())["added"] == 0
    assert [node["text"] for node in graph.nodes()] == ["one", "two"]
