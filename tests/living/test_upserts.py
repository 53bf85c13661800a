import pytest

from sitgraph.app.tables import Lane
from sitgraph.workers import arrivals, publishing, review
from sitgraph.workers.stored_graph import StoredGraph
from tests.toy import CLASSES, TOPICS, save_model, toy_upload

HATE = {"id": "new", "text": TOPICS["hate speech"]}


def served(service, node="new"):
    return service.get(f"/nodes/{node}/prediction")


def edges(service, graph, node):
    items = service.get(f"/graphs/{graph}/edges", node=node)["items"]
    return sorted(tuple(item.values()) for item in items)


def test_a_new_post_is_scored_on_the_live_lane_without_a_round_or_the_graph(
    service, start_service, trained, monkeypatch
):
    before, [round_] = service.predictions(trained), service.rounds(trained)
    reply = service.upsert(trained, HATE, edges=[{"source": "new", "target": "n1"}])
    assert (reply["added"], reply["edges"], reply["round"]) == (1, 1, None)
    assert service.get(f"/graphs/{trained}")["busy"]

    monkeypatch.setattr(StoredGraph, "read", None)
    start_service().work_live()
    state, after = service.get(f"/graphs/{trained}"), service.predictions(trained)
    assert (state["busy"], state["error"], state["counts"]["predictions"]) == (False, None, 91)
    new = after.pop("new")
    assert (new["label"], new["round"], new["model"]) == (
        "hate speech",
        round_["id"],
        "sit-local+quick",
    )
    assert after == before
    assert [each["node"] for each in service.get("/nodes/new/explanation")["neighbours"]] == ["n1"]


@pytest.mark.parametrize("joined_by", ["edges", "parents", "groups", "engagements"])
def test_an_empty_post_takes_after_its_company(service, joined_by):
    upload = toy_upload(labelled=18, rounds=0)
    for number, node in enumerate(upload["nodes"]):
        node["groups"] = {"author": f"a{number % 9}", "engagement": f"u{number % 6}"}
    graph = service.call("POST", "/graphs", upload)["id"]
    service.work()
    for number, name in enumerate(CLASSES):
        node, others = {"id": f"new{number}", "text": ""}, range(number, 30, 3)
        more = {}
        if joined_by == "edges":
            more = {"edges": [{"source": f"n{n}", "target": node["id"]} for n in others]}
        elif joined_by == "parents":
            node["parents"] = {"reply": [f"n{n}" for n in others]}
        elif joined_by == "groups":
            node["groups"] = {"author": f"a{number}"}
        else:
            more = {"engagements": [{"user": f"u{number}", "node": node["id"]}]}
        service.upsert(graph, node, **more)
        service.work_live()
        assert served(service, node["id"])["label"] == name


def test_sending_the_same_again_changes_nothing(service, graph):
    node = HATE | {
        "label": "hate speech",
        "metadata": {"a": [1]},
        "features": {"age": 2},
        "created_at": "2026-03-01T10:00:00+02:00",
        "groups": {"author": "ana"},
        "parents": {"reply": ["n1", "later"]},
    }
    more = {"edges": [{"source": "n2", "target": "new", "weight": 3}]}
    service.upsert(graph, node, **more)
    service.work()
    before = service.row_counts()
    for again in (node, HATE):
        reply = service.upsert(graph, again, **more)
        assert [reply[name] for name in ("added", "edited", "unchanged", "edges")] == [0, 0, 1, 0]
    assert service.row_counts() == before | {"changes": before["changes"] + 2}
    [stored] = service.get(f"/graphs/{graph}/nodes", id="new")["items"]
    assert (stored["label"], stored["metadata"], stored["groups"]) == (
        "hate speech",
        {"a": [1]},
        {"author": ["ana"]},
    )


def test_an_old_label_that_is_sent_again_undoes_no_correction(service, graph):
    service.upsert(graph, HATE | {"label": "benign"})
    service.label(graph, new="hate speech")
    service.upsert(graph, HATE | {"label": "benign"})
    assert served(service)["label"] == "hate speech"
    service.upsert(graph, HATE | {"text": "edited", "label": "benign"})
    assert (served(service)["label"], served(service)["source"]) == ("benign", "expert")


def test_files_rescore_only_the_new_end_of_an_edge_as_json_does(service, graph):
    before = service.predictions(graph)
    files = {"nodes": ("n.csv", "id,text\nnew,\n"), "edges": ("e.csv", "source,target\nn31,new\n")}
    service.call("POST", f"/graphs/{graph}/nodes", files=files)
    service.work()
    assert service.predictions(graph) == before | {"new": served(service)}


def test_a_question_without_a_model_does_not_read_the_graph_for_each_post(service, graph):
    service.call("POST", f"/graphs/{graph}/questions", {"name": "other"})
    service.work()
    service.upsert(graph, HATE)
    assert [job["kind"] for job in service.get(f"/graphs/{graph}")["jobs"]] == ["arrivals"]


def test_a_threshold_does_not_apply_to_nodes_that_its_audit_never_saw(service):
    graph = service.create(size=300, labelled=60, rounds=0)
    service.work()
    service.call("POST", f"/graphs/{graph}/audit", {"size": 45, "class": "hate speech"})
    drawn = [each["node"] for each in service.get(f"/graphs/{graph}/audit/items")["items"]]
    service.label(graph, *drawn)
    service.call("POST", f"/graphs/{graph}/deletions", {"nodes": drawn[:1]})
    service.call("PUT", f"/graphs/{graph}/pin")
    service.work()
    asked = {"class": "hate speech", "precision": 0.5}
    assert service.get(f"/graphs/{graph}/audit")["counted"] == 44
    assert service.get(f"/graphs/{graph}/thresholds", **asked)["applies"]
    service.upsert(graph, HATE | {"parents": {"link": ["n1", "n4", "n7"]}})
    service.work()
    threshold = service.get(f"/graphs/{graph}/thresholds", **asked)
    assert (threshold["applies"], threshold["unaudited"]) == (False, 1)


def test_edges_keep_their_kind_direction_and_weight_and_parents_may_come_later(service, graph):
    edge = {"source": "new", "target": "n1", "kind": "Quote", "weight": 2}
    service.upsert(graph, HATE | {"parents": {"reply": "later"}}, edges=[edge])
    service.upsert(graph, {"id": "later", "text": ""}, edges=[edge | {"weight": 5}])
    assert edges(service, graph, "new") == [("new", "later", "reply", 1), ("new", "n1", "quote", 5)]
    gone = {
        "edges": [
            {"source": "n1", "target": "new"},
            {"source": "new", "target": "later", "kind": "quote"},
        ]
    }
    assert service.call("POST", f"/graphs/{graph}/deletions", gone)["edges"] == 1
    assert edges(service, graph, "new") == [("new", "later", "reply", 1)]
    assert service.get(f"/graphs/{graph}")["counts"]["edges"] == 271


def test_editing_a_labelled_text_sends_it_back_to_review(service, graph):
    assert service.upsert(graph, HATE | {"id": "n0"})["edited"] == 1
    assert served(service, "n0")["source"] == "model"
    [first] = service.get(f"/graphs/{graph}/queue", limit=1)["items"]
    assert (first["node"], first["text"]) == ("n0", HATE["text"])
    assert "labelled benign, and its text has been edited" in first["reason"]
    service.work()
    assert service.get("/nodes/n0/explanation")["text_alone"]["label"] == "hate speech"
    service.label(graph, n0="hate speech")
    assert "n0" not in [item["node"] for item in service.get(f"/graphs/{graph}/queue")["items"]]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"nodes": [HATE, HATE]}, "nodes[1].id: duplicate id 'new'"),
        ({"nodes": [HATE | {"label": "benine"}]}, "nodes[0].label: 'benine' is not a class"),
        (
            {"nodes": [HATE], "edges": [{"source": "new", "target": "z"}]},
            "edges[0].target: there is no node 'z'",
        ),
        ({"engagements": [{"user": "u", "node": "z"}]}, "engagements[0].node: there is no node"),
        ({"nodes": [HATE | {"groups": {f"k{n}": "a" for n in range(16)}}]}, "limit of 16 kinds"),
    ],
)
def test_a_bad_upsert_names_its_cause_and_stores_nothing(service, body, expected):
    assert expected in service.refusal(422, "POST", f"/graphs/{service.create()}/nodes", body)


def test_what_changes_during_a_round_keeps_its_newer_state(service, trained, after):
    def change(*_):
        if "new" not in service.predictions(trained):
            service.upsert(trained, HATE, HATE | {"id": "n30"})
            service.call("POST", f"/graphs/{trained}/deletions", {"nodes": ["n31"]})
            service.work_live()
            meanwhile.update(service.predictions(trained))

    meanwhile = {}
    after(publishing, "write_set", change)
    second = service.call("POST", f"/graphs/{trained}/rounds")["id"]
    service.step()
    published = service.predictions(trained)
    assert published.keys() == meanwhile.keys()
    assert [published[node] for node in ("new", "n30")] == [meanwhile["new"], meanwhile["n30"]]
    assert service.get(f"/graphs/{trained}")["counts"]["predictions"] == len(published) == 90
    service.work_live()
    assert {row["round"] for row in service.predictions(trained).values()} == {second}


def test_a_rollback_covers_the_nodes_that_came_since(service, trained):
    [first] = service.rounds(trained)
    service.upsert(trained, HATE)
    second = service.call("POST", f"/graphs/{trained}/rounds")["id"]
    service.upsert(trained, HATE | {"id": "newer"})
    service.step()
    service.call("POST", f"/rounds/{first['id']}/promote")
    assert served(service)["round"] == second
    service.work_live()
    assert (served(service)["round"], served(service)["label"]) == (first["id"], "hate speech")


def test_a_batch_is_scored_in_parts_and_joins_the_queue(service, graph, monkeypatch):
    monkeypatch.setattr(arrivals, "AT_ONCE", 7)
    posts = [node | {"id": f"x{node['id']}"} for node in toy_upload(size=42, labelled=0)["nodes"]]
    service.upsert(graph, *posts)
    service.work_live()
    assert len(service.predictions(graph)) == 132
    queued = service.get(f"/graphs/{graph}/queue", order="random", limit=200)["items"]
    assert len(queued) == 132 - 18


def test_a_few_posts_do_not_make_an_expert_wait_for_the_whole_graph(service, after):
    graph, reads = service.create(size=200, labelled=18, rounds=1, promote="always"), []
    service.work()
    after(StoredGraph, "tensors", lambda *read: reads.append(read))
    service.upsert(graph, HATE)
    for node, expected in (("n20", 0), ("new", 1)):
        service.label(graph, **{node: "hate speech"})
        service.work_live()
        assert (len(reads), service.get(f"/graphs/{graph}/queue")["stale"]) == (expected, False)


def test_a_worker_with_another_encoder_says_so_until_one_with_the_right_one_comes(
    service, start_service, graph, tmp_path
):
    service.upsert(graph, HATE)
    start_service(text_encoder=save_model(tmp_path / "other", "bert", seed=1)).work()
    assert "Set its text encoder back" in service.get(f"/graphs/{graph}")["error"]
    service.upsert(graph, HATE | {"id": "newer"})
    service.work()
    assert (service.get(f"/graphs/{graph}")["error"], len(service.predictions(graph))) == (None, 92)


def test_a_row_without_a_text_leaves_the_stored_one(service, graph):
    files = {"nodes": ("n.jsonl", '{"id": "n0", "seen": 1}\n{"id": "new", "text": "a"}')}
    service.call("POST", f"/graphs/{graph}/nodes", files=files)
    [node] = service.get(f"/graphs/{graph}/nodes", id="n0")["items"]
    assert (node["text_version"], node["label"], node["metadata"]) == (1, "benign", {"seen": 1})


def test_a_post_does_not_wait_for_the_queue(service, graph, after, monkeypatch):
    monkeypatch.setattr("sitgraph.workers.runner._PAUSE_SECONDS", 0)
    seen = []
    after(review, "Selector", lambda *_: service.upsert(graph, HATE))
    after(review, "measure_drift", lambda *_: seen.append(served(service)["label"]))
    service.label(graph, "n20")
    service.step(Lane.LIVE)
    assert seen == ["hate speech"]


def test_a_graph_that_grows_from_two_nodes_learns_as_one_that_began_whole(service, graph):
    upload = toy_upload(labelled=18, rounds=0)
    small = service.call("POST", "/graphs", upload | {"nodes": upload["nodes"][:2], "edges": []})[
        "id"
    ]
    service.work()
    service.upsert(small, *upload["nodes"], edges=upload["edges"])
    service.work()
    grown, whole = service.predictions(small), service.predictions(graph)
    assert [row["label"] for row in grown.values()] == [row["label"] for row in whole.values()]


def test_the_state_warns_when_new_nodes_are_unlike_the_labelled_ones(service, graph):
    def drift_after(texts):
        service.upsert(graph, *({"id": f"{text}{n}", "text": text} for n, text in enumerate(texts)))
        service.work()
        return service.get(f"/graphs/{graph}")["drift"]

    assert drift_after(["garden"]) is None
    alike = drift_after([node["text"] for node in toy_upload(size=120)["nodes"][90:]])
    assert (alike["nodes"], alike["warning"]) == (31, None)
    assert "unlike the labelled" in drift_after("Ж" * (n + 1) for n in range(40))["warning"]


def test_a_text_is_scored_as_a_node_would_be_without_being_stored(service, graph):
    path, body = (
        f"/graphs/{graph}/score",
        {"text": "flag and garden", "neighbours": ["n2", {"node": "n5", "weight": 2}]},
    )
    before = service.row_counts()
    with service.working(service.work_live):
        score = service.call("POST", path, body)
    assert service.row_counts() == before
    assert "no node 'z'" in service.refusal(422, "POST", path, body | {"neighbours": ["z"]})
    assert "no kind 'author'" in service.refusal(
        422, "POST", path, body | {"groups": {"author": "a"}}
    )

    joined = [{"source": "new", "target": "n2"}, {"source": "new", "target": "n5", "weight": 2}]
    service.upsert(graph, {"id": "new", "text": body["text"]}, edges=joined)
    service.work()
    assert score["probabilities"] == pytest.approx(served(service)["probabilities"], abs=1e-5)


def test_a_graph_in_another_language_gets_the_multilingual_encoder(start_service, tmp_path):
    other = save_model(tmp_path / "multilingual", "bert", seed=1)
    service = start_service(multilingual_text_encoder=other)
    for language, is_other in (("en-GB", False), ("de", True)):
        graph = service.call("POST", "/graphs", toy_upload(rounds=1) | {"language": language})["id"]
        service.work()
        service.upsert(graph, HATE)
        service.work()
        assert service.rounds(graph)[0]["text_encoder"].startswith(other) == is_other
        assert len(service.predictions(graph)) == 91
