import json

import pytest

from tests.toy import CLASSES, toy_upload


def upload(**changes):
    nodes = [{"id": "a", "text": "one", "label": "spam"}, {"id": "b", "text": "two"}]
    return {"name": "g", "classes": ["ham", "spam"], "nodes": nodes} | changes


def node(**fields):
    return upload(nodes=[{"id": "a", "text": "one"} | fields])


def nested(depth):
    return {"inner": nested(depth - 1)} if depth else {}


def test_state_goes_from_busy_to_published(service):
    created = service.call("POST", "/graphs", toy_upload(rounds=1))
    counts = {
        "nodes": 90,
        "edges": 270,
        "labels": 9,
        "audit_labels": 0,
        "drawn_pairs": 0,
        "pseudo_labels": 0,
        "predictions": 0,
    }
    counts |= {"waiting": 0, "disputed": 0}
    assert (created["busy"], created["classes"], created["counts"]) == (True, CLASSES, counts)
    assert [job["kind"] for job in created["jobs"]] == ["quick", "round"]

    service.work()
    state = service.get(f"/graphs/{created['id']}")
    taken = sum(service.get(f"/rounds/{created['round']}")["pseudo_labels"].values())
    assert (state["busy"], state["error"], state["served_round"]) == (False, None, created["round"])
    assert state["counts"] == counts | {"predictions": 90, "pseudo_labels": taken}


def test_a_node_comes_back_as_it_was_sent(service):
    sent = {
        "id": "r/é 1?#%",
        "text": "=naïve\n<b>🙂</b>",
        "label": "spam",
        "features": {"age": 3, "client": "web", "verified": True},
        "metadata": {"thread": {"id": 2**70}},
        "created_at": "2024-03-01T10:00:00Z",
    }
    graph = service.call("POST", "/graphs", node(**sent | {"created_at": "2024-03-01T12:00+02:00"}))
    assert service.get(f"/graphs/{graph['id']}/nodes") == {
        "items": [sent | {"text_version": 1, "groups": {}}],
        "next": None,
    }


def test_unstorable_characters_are_replaced_and_numbers_become_ids(service):
    body = json.dumps(node(id=552784600502915072, text="cut \ud83d\0", metadata={"\0": "\udc00"}))
    headers = {"Content-Type": "application/json"}
    graph = service.call("POST", "/graphs", content=body, headers=headers)["id"]
    [stored] = service.get(f"/graphs/{graph}/nodes")["items"]
    assert (stored["id"], stored["text"], stored["metadata"]) == (
        "552784600502915072",
        "cut ��",
        {"�": "�"},
    )


def test_classes_come_from_the_labels_in_their_commonest_spelling(service):
    names = ["Spam", "spam ", "spam", "ham", 1, "1.0"]
    nodes = [{"id": str(n), "text": "", "label": name} for n, name in enumerate(names)]
    created = service.call("POST", "/graphs", {"name": "g", "nodes": nodes})
    assert (created["classes"], created["counts"]["labels"]) == (["1", "ham", "spam"], 6)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            upload(nodes=[{"id": "a", "text": ""}] * 2),
            "nodes[1].id: duplicate id 'a', first used at nodes[0]",
        ),
        (upload(edges=[{"source": "a", "target": "z"}]), "edges[0].target: there is no node 'z'"),
        (upload(edges=[{"source": "a", "target": "b", "weight": -1}]), "edges[0].weight"),
        (node(label="spma"), "nodes[0].label: 'spma' is not a class. Did you mean 'spam'?"),
        (upload(classes=["spam", "Spam "]), "classes[1]: 'Spam' is listed twice"),
        (upload(classes=[str(n) for n in range(1001)]), "limit of 1000 classes"),
        (upload(config={"round": 2}), "config.round: unknown key"),
        (upload(config={"threshold": 1.5}), "config.threshold"),
        (upload(config={"policy": "bold"}), "'guarded' or 'paper'"),
        (upload(nodes=[]), "nodes: List should have at least 1 item"),
        (upload(nodes=[{"id": "a"}]), "nodes[0].text: Field required"),
        (node(lable="spam"), "nodes[0].lable: unknown key"),
        (node(id=" "), "nodes[0].id: must not be empty"),
        (node(id=1.5), "nodes[0].id: must be a string"),
        (node(id="a\nb"), "control characters"),
        (node(id="é" * 513), "at most 1024 bytes"),
        (node(features={"a": [1]}), "nodes[0].features"),
        (node(features={"a": 10**400}), "too large"),
        (node(metadata=nested(40)), "40 levels of nesting"),
        (node(created_at="01/02/2024"), "nodes[0].created_at"),
        (node(created_at="20260301"), "must be like 2026-03-01T10:00:00Z"),
        (upload(classes=["ham;spam"]), "only one class"),
        ([], "The body: must be a JSON object"),
    ],
)
def test_a_bad_upload_names_its_cause(service, body, expected):
    assert expected in service.refusal(422, "POST", "/graphs", body)


@pytest.mark.parametrize(
    ("content", "status", "expected"),
    [
        ('{"name": "g",\n "nodes": [}', 400, "line 2 column 12"),
        ("", 400, "not valid JSON"),
        (b'{"name": "\xff"}', 400, "not valid JSON"),
        ("[" * 100_000, 422, "40 levels of nesting"),
        (json.dumps(node(features={"a": float("nan")})), 422, "not finite"),
        (json.dumps(upload(**{"\ud800": 1})), 422, "unicode"),
    ],
    ids=["syntax", "empty", "bytes", "deep", "nan", "surrogate key"],
)
def test_malformed_json_names_its_cause(service, content, status, expected):
    options = {"content": content, "headers": {"Content-Type": "application/json"}}
    assert expected in service.refusal(status, "POST", "/graphs", **options)


def test_another_content_type_is_refused(service):
    assert "application/json" in service.refusal(415, "POST", "/graphs", content="id,text")


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body.pop("edges"),
        lambda body: body.update(edges=body["edges"][:20]),
        lambda body: [node.update(text="") for node in body["nodes"][::2]],
        lambda body: [node.update(text="") for node in body["nodes"]],
        lambda body: [node.update(features=[n, 0.5]) for n, node in enumerate(body["nodes"][5:])],
        lambda body: body.update(classes=[*CLASSES, "unseen"]),
        lambda body: body.update(nodes=body["nodes"][:2], edges=[]),
        lambda body: body["config"].update(directed=True),
    ],
    ids=[
        "no edges",
        "isolated",
        "some empty",
        "all empty",
        "features",
        "unseen class",
        "two nodes",
        "directed",
    ],
)
def test_ordinary_graphs_get_a_prediction_for_every_node(service, change):
    body = toy_upload(rounds=2)
    change(body)
    graph = service.call("POST", "/graphs", body)["id"]
    service.work()
    predictions = service.predictions(graph)
    assert {round_["status"] for round_ in service.rounds(graph)} == {"succeeded"}
    assert list(predictions) == [node["id"] for node in body["nodes"]]
    for prediction in predictions.values():
        assert list(prediction["probabilities"]) == body["classes"]
        assert sum(prediction["probabilities"].values()) == pytest.approx(1, abs=1e-4)


def test_pages_cover_every_node_once(service):
    path, ids, cursor = f"/graphs/{service.create()}/nodes", [], 0
    while cursor is not None:
        page = service.get(path, limit=30, cursor=cursor)
        assert len(page["items"]) == 30
        ids, cursor = ids + [item["id"] for item in page["items"]], page["next"]
    assert ids == [f"n{number}" for number in range(90)]
    picked = service.get(path, id=["n40", "n1", "missing"])["items"]
    assert [(item["id"], item["label"]) for item in picked] == [
        ("n1", "hate speech"),
        ("n40", None),
    ]
    assert "limit" in service.refusal(422, "GET", f"{path}?limit=1001")


def test_deleting_a_graph_leaves_the_other_whole_and_the_last_leaves_nothing(service):
    first, second = service.create(rounds=1), service.create(size=60, rounds=1)
    service.work()
    assert [graph["id"] for graph in service.get("/graphs")["items"]] == [first, second]

    service.call("DELETE", f"/graphs/{first}")
    assert first in service.refusal(404, "GET", f"/graphs/{first}")
    texts = {item["text"] for item in service.get(f"/graphs/{second}/nodes")["items"]}
    assert service.row_counts()["text_vectors"] == len(texts)
    assert len(service.predictions(second)) == 60

    service.call("DELETE", f"/graphs/{second}")
    assert service.filled_tables() == {"changes", "shared_settings"}
