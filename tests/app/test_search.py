"""Searching texts and metadata, counting and ordering what is found, and exporting it."""

import csv
import io
import json
import random
import re

import pyarrow.parquet as pq
import pytest

from tests.toy import toy_upload

TEXTS = {
    "ru": "Это ЛОЖЬ и провокация",
    "el": "ΨΕΥΔΟΣ λόγος",
    "fr": "Un ÉTÉ chaud",
    "apart": "un e\u0301te\u0301 froid",
    "tr": "İSTANBUL'da KIŞ",
    "signs": r"""100% a_b "it's" C:\new [x] * ? 😀""",
    "Post-7": "1000 axb\nnew",
}


def upload(service, nodes):
    return service.call("POST", "/graphs", {"name": "g", "nodes": nodes})["id"]


def found(service, graph, **filters):
    if isinstance(filters.get("metadata"), dict):
        filters["metadata"] = json.dumps(filters["metadata"])
    nodes = service.get(f"/graphs/{graph}/nodes", **filters)["items"]
    assert service.get(f"/graphs/{graph}/nodes/count", **filters) == {"count": len(nodes)}
    return [node["id"] for node in nodes]


def test_search_is_plain_text_in_any_case_or_an_id(service):
    upload(service, [{"id": "elsewhere", "text": " ".join(TEXTS.values())}])
    graph = upload(service, [{"id": node, "text": text} for node, text in TEXTS.items()])
    expected = {
        " ложь И ": ["ru"],
        "ψευδος ΛΌΓΟΣ": ["el"],
        "été": ["fr", "apart"],
        "istanbul'da kış": ["tr"],
        "Post-7": ["Post-7"],
        "Post": [],
        "a.b": [],
        "é" * 1024: [],
        " ": list(TEXTS),
    } | {sign: ["signs"] for sign in ("0%", "A_B", '"it\'s"', "\\n", "[X]", "*", "?", "😀")}
    assert {text: found(service, graph, search=text) for text in expected} == expected


def test_search_agrees_with_python_on_random_texts(service):
    rng, letters = random.Random(0), "aAkKяЯσςΣéÉ1%_\\'\"[]^$*?.-(){}|+#&~😀"
    texts = {f"n{n}": "".join(rng.choices(letters + " \n", k=30)) for n in range(60)}
    graph = upload(service, [{"id": node, "text": text} for node, text in texts.items()])
    for _ in range(60):
        start = rng.randrange(28)
        sought = rng.choice([*texts.values()])[start : start + rng.randint(1, 4)].swapcase()
        pattern = re.compile(re.escape(sought.strip()), re.IGNORECASE)
        expected = [node for node, text in texts.items() if pattern.search(text)]
        assert found(service, graph, search=sought) == expected, sought


def test_metadata_is_matched_by_whole_values_under_any_name(service):
    odd = 'a.b "c" \\ [0] я😀'
    metadata = {
        "a": {"city": "Київ", odd: "50%_\\", "n": 1, "ok": True, "big": 2**70, "0": "zero"},
        "b": {"city": "КИЇВ", "n": "1", "ok": False, "big": 2**70 + 1, "x": 0.1 + 0.2},
        "c": {"city": "Київська", "n": 1.0, "ok": 1, "x": 0.3, "tags": ["t"], "none": None},
        "d": {"inner": {"city": "Київ", "n": 1}, "n": 2},
        "e": None,
    }
    graph = upload(service, [{"id": n, "text": n, "metadata": m} for n, m in metadata.items()])
    for wanted, nodes in [
        ({"city": "київ"}, "ab"),
        ({"city": "київ", "ok": "TRUE"}, "a"),
        ({odd: "50%_\\"}, "a"),
        ({odd: "%"}, ""),
        ({"n": 1}, "ab"),
        ({"n": "1.0"}, "c"),
        ({"ok": 1}, "c"),
        ({"ok": False}, "b"),
        ({"big": 2**70}, "a"),
        ({"x": 0.3}, "c"),
        ({"x": 0.1 + 0.2}, "b"),
        ({"0": "zero"}, "a"),
        ({"tags": '["t"]'}, ""),
        ({"none": "null"}, ""),
        ({"n": "nan", "unknown\0": "[" * 1000}, ""),
        ({}, "abcde"),
    ]:
        assert found(service, graph, metadata=wanted) == list(nodes), wanted
    columns = service.get(f"/graphs/{graph}/metadata")["items"]
    assert [column["name"] for column in columns] == ["n", "city", "ok", "big", "x", "0", odd]
    assert columns[0] == {"name": "n", "examples": ["1", "1.0", "2"]}


def test_a_column_that_became_groups_can_still_be_filtered(service):
    nodes = [
        {"id": "a", "text": "", "groups": {"author": ["Éva"], "hashtag": ["x", "ana"]}},
        {"id": "b", "text": "", "groups": {"author": ["ana"], "hashtag": ["x"]}},
        {"id": "c", "text": "", "metadata": {"author": "éva"}},
    ]
    graph = upload(service, nodes)
    assert found(service, graph, metadata={"author": "ÉVA"}) == ["a", "c"]
    assert found(service, graph, metadata={"author": "ana", "hashtag": "X"}) == ["b"]
    assert service.get(f"/graphs/{graph}/metadata")["items"] == [
        {"name": "author", "examples": ["ana", "Éva", "éva"]},
        {"name": "hashtag", "examples": ["x", "ana"]},
    ]


@pytest.mark.sqlite
def test_a_malformed_filter_is_refused_by_name(service):
    path = f"/graphs/{service.create()}/predictions"
    for name, value in [
        ("metadata", "thread=t9"),
        ("metadata", "[]"),
        ("metadata", '{"tags": ["t"]}'),
        ("metadata", '{"a": "\\ud800"}'),
        ("search", "x" * 1025),
        ("order", "best"),
    ]:
        assert name in service.refusal(422, "GET", path, params={name: value})


@pytest.mark.parametrize(("order", "sign"), [("least_confident", 1), ("most_confident", -1)])
def test_pages_counts_and_files_hold_the_same_predictions_in_order(service, order, sign):
    body = toy_upload(labelled=30, rounds=0)
    for number, node in enumerate(body["nodes"]):
        node["metadata"] = {"half": number % 2}
    path = f"/graphs/{service.call('POST', '/graphs', body)['id']}/predictions"
    service.work()
    ranked = sorted(service.get(path, text=True)["items"], key=lambda row: sign * row["confidence"])
    expected = [r["node"] for r in ranked if "o" in r["text"] and int(r["node"][1:]) % 2]
    assert 20 < len(expected) < 45
    filters = {"search": "O", "metadata": '{"half": 1}'}
    assert service.get(f"{path}/count", **filters) == {"count": len(expected)}
    assert service.get(f"{path}/count", source="expert") == {"count": 30}

    filters["order"], paged, page = order, [], {"next": 0}
    while page["next"] is not None:
        page = service.get(path, **filters, limit=7, cursor=page["next"])
        paged += [row["node"] for row in page["items"]]
    assert paged == expected
    assert service.get(path, **filters, cursor=2**63 - 1) == {"items": [], "next": None}
    file = service.client.get(path, params=filters | {"format": "csv"}).text
    assert [row["node"] for row in csv.DictReader(io.StringIO(file))] == expected


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_found_nodes_are_exported_and_can_be_uploaded_again(service, format):
    nodes = [
        {"id": "a", "text": "=Ложь", "label": "false", "metadata": {"n": 1, "by": "я"}},
        {"id": "b", "text": "правда", "label": "true"},
        {"id": "c", "text": 'ложь, "\nагain', "created_at": "2026-03-01T10:00:00Z"},
        {"id": "d", "text": "не ложь", "label": "true"},
    ]
    path = f"/graphs/{upload(service, nodes)}/nodes"
    file = service.client.get(path, params={"search": "ЛОЖЬ", "format": format}).content
    if format == "parquet":
        assert pq.read_table(io.BytesIO(file))["node"].to_pylist() == ["a", "c", "d"]
    form = {"data": {"name": "again"}, "files": {"nodes": (f"nodes.{format}", file)}}
    again = service.call("POST", "/graphs", **form)["id"]
    assert service.get(f"/graphs/{again}/nodes") == service.get(path, search="ложь")


@pytest.mark.parametrize(("rounds", "source"), [(0, "model"), (1, "pseudo")])
def test_unlabelled_predictions_are_all_but_the_experts(service, rounds, source):
    graph = service.create(size=30, rounds=rounds, promote="always")
    service.work()
    served = service.predictions(graph)
    expected = {node: each for node, each in served.items() if each["source"] != "expert"}
    assert {each["source"] for each in served.values()} >= {"expert", source}
    assert service.predictions(graph, source="unlabelled") == expected
