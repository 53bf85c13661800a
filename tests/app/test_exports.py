import csv
import io
import itertools
import json
from random import Random

import anyio
import networkx as nx
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from sitgraph.app.exports import listing, writers
from sitgraph.app.files.formulas import guarded
from sitgraph.app.files.records import WHOLE_OBJECTS

FORMATS = ("csv", "jsonl", "parquet")
AWKWARD = "a0'=+-@ ,;\"\\<&_xé\ufeff\uffff🙂"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(listing, "_STREAMED_ROWS", 7)
    monkeypatch.setattr(listing, "_STREAMED_TEXTS", 5)
    monkeypatch.setattr(writers, "_PARQUET_GROUP_BYTES", 2000)


def download(service, graph, what, format, **params):
    reply = service.client.get(f"/graphs/{graph}/{what}", params={"format": format} | params)
    assert reply.status_code == 200, reply.text
    return reply.content


def rows(service, graph, what, format, **params):
    content = download(service, graph, what, format, **params)
    if format == "parquet":
        return pq.read_table(io.BytesIO(content)).to_pylist()
    if format == "csv":
        return list(csv.DictReader(io.StringIO(content.decode(), newline="")))
    return list(map(json.loads, content.splitlines()))


def items(service, graph, what, **params):
    return service.get(f"/graphs/{graph}/{what}", limit=1000, **params)["items"]


def uploaded(service, fields=(), **files):
    files = {field: (field, content) for field, content in files.items()}
    return service.call("POST", "/graphs", data={"name": "again", **dict(fields)}, files=files)[
        "id"
    ]


def test_every_format_holds_what_the_pages_do(service):
    graph = service.create(rounds=1)
    assert items(service, graph, "pseudo-labels") == []
    service.work()
    for what, number in (("predictions", "confidence"), ("pseudo-labels", "sit_confidence")):
        everything = items(service, graph, what)
        middle = sorted(item[number] for item in everything)[len(everything) // 2]
        label = next(item["label"] for item in everything if item[number] == middle)
        expected = [
            (item["node"], item[number])
            for item in everything
            if item["label"] == label and item[number] >= middle
        ]
        assert 0 < len(expected) < len(everything)
        for format in FORMATS:
            found = rows(service, graph, what, format, label=label, min_confidence=middle - 1e-9)
            assert [(row["node"], float(row[number])) for row in found] == expected
            assert rows(service, graph, what, format, max_confidence=0) == []
    [round_] = service.rounds(graph)
    of_round = service.get(f"/rounds/{round_['id']}/pseudo-labels")["items"]
    assert items(service, graph, "pseudo-labels", round=round_["id"]) == of_round == everything
    other = f"/graphs/{service.create()}/pseudo-labels?format=csv&round={round_['id']}"
    assert "another graph" in service.refusal(404, "GET", other)


@pytest.mark.parametrize("order", ["upload", "least_confident"])
def test_files_of_predictions_equal_the_pages_cell_for_cell(service, order):
    graph = service.create(rounds=1)
    service.work()
    random = Random(0)
    marks = [*AWKWARD, *"\r\n\t\x1b\x7f\u2028\u3000＝"]
    texts = ["".join(random.choices(marks, k=size % 5)) for size in range(60)]
    service.upsert(
        graph,
        *({"id": f"{random.choice(AWKWARD)}.{n}", "text": text} for n, text in enumerate(texts)),
    )
    service.work_live()
    # The served predictions know nothing of this class.
    added = '=new, "odd"'
    service.call("POST", f"/graphs/{graph}/classes", {"add": [added]})
    service.label(graph, n50=added)
    asked = {"text": True, "order": order}
    pages = items(service, graph, "predictions", **asked)
    assert len(pages) == 150
    assert len({item["source"] for item in pages}) == 3
    assert repr(rows(service, graph, "predictions", "jsonl", **asked)) == repr(pages)

    for item in pages:
        item |= {f"p({name})": value for name, value in item.pop("probabilities").items()}
    assert rows(service, graph, "predictions", "parquet", **asked) == pages
    for row, item in zip(rows(service, graph, "predictions", "csv", **asked), pages, strict=True):
        numbers = {key: float(row[key]) for key, value in item.items() if isinstance(value, float)}
        assert row | numbers == {
            key: value if key in numbers else guarded(value or "") for key, value in item.items()
        }


@pytest.mark.parametrize(
    "cells",
    [
        [0.0, 1.0, -0.0, 0.25, -2.5, 3e-6, 1e-45, 1e12, 12345678901.5, 1e300, None],
        [float("nan"), float("inf"), -float("inf"), 0.1],
        ["a", None, '"\n', ""],
        [None, None],
        ["same", "same"],
        [1.0, 1.0],
    ],
)
def test_a_column_as_json_equals_each_cell_by_itself(cells):
    nodes = [f"n{place}" for place in range(len(cells))]
    lines = writers._side_by_side(writers._json_object({"node": nodes, "cell": cells}))
    expected = [json.loads(to_json(cell, inf_nan_mode="null")) for cell in cells]
    assert repr([json.loads(line)["cell"] for line in lines.to_pylist()]) == repr(expected)


def test_predictions_come_with_their_texts_if_asked(service):
    graph = service.create()
    texts = [node["text"] for node in items(service, graph, "nodes") if node["label"]]
    assert [item["text"] for item in items(service, graph, "predictions", text=True)] == texts
    for format in FORMATS:
        found = rows(service, graph, "predictions", format, text=True)
        assert [row["text"] for row in found] == texts
        assert "text" not in rows(service, graph, "predictions", format)[0]


def test_a_label_is_exported_as_it_was_last_given(service):
    graph = service.create()
    correction = {"labels": [{"node": "n1", "label": "benign"}]}
    ana = service.token("reviewer", name="ana")
    service.call("POST", f"/graphs/{graph}/labels", correction, headers=ana)
    service.call("POST", f"/graphs/{graph}/labels/withdraw", {"labels": [{"node": "n0"}]})
    benign = items(service, graph, "labels", label="Benign")
    assert [item["node"] for item in benign] == ["n1", "n3", "n6"]
    assert (benign[0]["actor"], benign[0]["purpose"]) == ("ana", "training")
    assert benign[0]["created_at"] > benign[1]["created_at"]
    for format in ("csv", "jsonl"):
        assert rows(service, graph, "labels", format, label="benign") == benign
    assert items(service, graph, "labels", purpose="audit") == []
    path = f"/graphs/{graph}/labels?format=parquet&label=benin"
    assert "Did you mean 'benign'" in service.refusal(422, "GET", path)


def test_labelled_pairs_upload_again_without_the_drawn_ones(service):
    graph = service.create(task="link", labelled=0, rounds=0)
    pair = {"source": "n0", "target": "n1", "label": "linked"}
    service.call("POST", f"/graphs/{graph}/labels", {"labels": [pair]})
    nodes = download(service, graph, "export", "graphml")
    assert b'<data key="label">' not in nodes
    for format in FORMATS:
        pairs = download(service, graph, "labels", format)
        again = uploaded(service, {"config": '{"task": "link"}'}, nodes=nodes, pairs=pairs)
        [found] = items(service, again, "labels")
        assert found.items() >= pair.items()


def test_networkx_reads_the_whole_graph(service):
    first = {
        "id": "a",
        "text": "one\r\ntwo <&>",
        "label": "spam",
        "created_at": "2026-03-01T10:00:00Z",
        "metadata": {"lang": "en"},
        "features": {"age": 3},
        "groups": {"author": ["ana"]},
        "parents": {"reply": ["gone"]},
    }
    nodes = [{"id": "hole", "text": ""}, first, {"id": "b", "text": "\x1b", "label": "ham"}]
    edges = [{"source": "b", "target": "a", "kind": "quote", "weight": 0.1}]
    graph = service.call("POST", "/graphs", {"name": "g", "nodes": nodes, "edges": edges})["id"]
    service.call("POST", f"/graphs/{graph}/deletions", {"nodes": ["hole"]})
    read = nx.parse_graphml(download(service, graph, "export", "graphml"))
    assert list(read) == ["a", "b"]
    assert list(read.edges(data=True)) == [("b", "a", {"kind": "quote", "weight": 0.1})]
    assert read.nodes["a"] | {"id": "a"} == {
        key: json.dumps(value) if isinstance(value, dict) else value for key, value in first.items()
    }


def while_streaming(service, address, after_first_piece):
    """The test client would gather the whole reply first."""
    pieces, (path, _, query) = [], address.partition("?")
    scope = {
        "type": "http",
        "asgi": {"spec_version": "2.4"},
        "method": "GET",
        "path": path,
        "query_string": query.encode(),
        "headers": [(b"authorization", service.client.headers["authorization"].encode())],
    }

    async def send(message):
        if message.get("body"):
            pieces.append(message["body"])
            if len(pieces) == 1:
                await anyio.to_thread.run_sync(after_first_piece)

    anyio.run(service.client.app, scope, anyio.sleep_forever, send)
    return b"".join(pieces)


@pytest.mark.parametrize(("what", "format"), [("export", "graphml"), ("predictions", "csv")])
def test_an_export_is_of_one_moment(service, what, format):
    graph = service.create()
    before = download(service, graph, what, format)
    address = f"/graphs/{graph}/{what}?format={format}"
    during = while_streaming(service, address, lambda: service.call("DELETE", f"/graphs/{graph}"))
    assert during == before


@pytest.mark.parametrize(
    "what", ["export", "predictions?format=jsonl", "predictions?format=parquet"]
)
def test_a_client_that_hangs_up_leaves_no_snapshot_open(service, what):
    def hang_up():
        raise EOFError

    # Its traceback keeps the reply from the garbage collector.
    with pytest.raises(EOFError) as _raised:
        while_streaming(service, f"/graphs/{service.create(labelled=90)}/{what}", hang_up)
    assert service.database.backend.readers.pool.checkedout() == 0
    assert service.database.scrub(rewrite=False)


names = st.text(AWKWARD, min_size=1, max_size=6).filter(str.strip)
texts = st.lists(st.sampled_from([*AWKWARD, *"\r\n\t\x1b", "_x0041_", "NA"])).map("".join)
posts = st.fixed_dictionaries(
    {"id": names | st.sampled_from(["NA", "007", "1.0", "node"]), "text": texts},
    optional={
        "label": st.sampled_from(["=spam", "'=spam", "-1", "'ham"]),
        "created_at": st.just("2026-03-01T10:00:00.25Z"),
        "metadata": st.dictionaries(names, texts | st.integers() | st.lists(texts), max_size=2),
        "features": st.fixed_dictionaries({"Age ": st.integers(0, 9), "client": names}),
        "groups": st.fixed_dictionaries({"author": names, "hashtag": st.lists(names, max_size=2)}),
        "parents": st.fixed_dictionaries({"reply": names}),
    },
)


@pytest.mark.sqlite
@settings(
    max_examples=10,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(posts, min_size=2, max_size=9, unique_by=lambda post: post["id"]), st.floats(0, 9))
def test_an_export_uploads_again_without_loss(service, nodes, weight):
    classes = ["=spam", "'=spam", "-1", "'ham"]
    nodes = [nodes[0] | {"label": "=spam"}, *nodes[1:]]
    edge = {"source": nodes[1]["id"], "target": nodes[0]["id"], "weight": weight, "kind": "quote"}
    body = {"name": "again", "classes": classes, "nodes": nodes, "edges": [edge]}
    graph, fields = service.call("POST", "/graphs", body)["id"], {"classes": json.dumps(classes)}

    whole = download(service, graph, "export", "graphml")
    again = uploaded(service, fields, nodes=whole)
    assert items(service, again, "nodes") == items(service, graph, "nodes")
    assert content_of(download(service, again, "export", "graphml")) == content_of(whole)

    unlabelled = json.dumps([{"id": node["id"], "text": ""} for node in nodes])
    for what, format in itertools.product(("labels", "predictions"), FORMATS):
        labels = download(service, graph, what, format)
        again = uploaded(service, fields, nodes=unlabelled, labels=labels)
        found = [node["label"] for node in items(service, again, "nodes")]
        assert found == [node.get("label") for node in nodes]


def content_of(graphml):
    """Kinds and edges may be numbered in another order."""
    graph = nx.parse_graphml(graphml)
    nodes = {
        node: {
            key: json.loads(text) if key in WHOLE_OBJECTS else text for key, text in data.items()
        }
        for node, data in graph.nodes(data=True)
    }
    return nodes, sorted((*ends, d["kind"], d["weight"]) for *ends, d in graph.edges(data=True))


@pytest.mark.sqlite
def test_only_experts_labels_come_back_from_predictions(service):
    graph = service.create(rounds=0)
    service.work()
    nodes = json.dumps([{"id": f"n{node}", "text": ""} for node in range(90)])
    again = uploaded(service, nodes=nodes, labels=download(service, graph, "predictions", "csv"))
    assert [item["node"] for item in items(service, again, "labels")] == [f"n{n}" for n in range(9)]


@pytest.mark.sqlite
def test_predictions_upload_again_when_classes_differ_only_by_a_space(service):
    posts = "id,text,label\na,x,hate speech\nb,y,hate_speech\n"
    graph = uploaded(service, nodes=posts)
    for format in FORMATS:
        export = download(service, graph, "predictions", format)
        again = uploaded(service, nodes="id,text\na,x\nb,y\n", labels=export)
        labels = [item["label"] for item in items(service, again, "labels")]
        assert labels == ["hate speech", "hate_speech"]
