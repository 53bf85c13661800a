import pytest

from sitgraph.app.tables import Lane
from sitgraph.workers.workbench import Workbench
from tests.toy import toy_upload, true_label


def queue(service, graph, **params):
    return service.get(f"/graphs/{graph}/queue", **params)


def nodes(reply):
    return [item["node"] for item in reply["items"]]


def test_the_queue_starts_from_no_labels_and_no_classes_and_leads_to_a_good_model(service):
    graph = service.call("POST", "/graphs", toy_upload(labelled=0, rounds=0) | {"classes": None})[
        "id"
    ]
    assert queue(service, graph) == {"stale": True, "items": []}
    labelled, classes = [], ["benign", "hate speech", "hate symbol"]
    for _ in range(3):
        service.work()
        reply = queue(service, graph, limit=4)
        assert not reply["stale"]
        assert all(item["text"] and item["reason"] for item in reply["items"])
        labels = [{"node": node, "label": true_label(node)} for node in nodes(reply)]
        service.call("POST", f"/graphs/{graph}/labels", {"labels": labels, "new_classes": classes})
        labelled += nodes(reply)
    service.work()
    assert len(set(labelled)) == 12
    assert (
        sum(row["label"] == true_label(node) for node, row in service.predictions(graph).items())
        > 80
    )


def test_labels_make_the_queue_stale_until_the_live_lane_has_run_even_during_a_round(service):
    graph = service.create()
    service.step()
    service.step(Lane.LIVE)
    running, before = service.claim(), nodes(queue(service, graph))
    assert running.job.kind == "round"
    service.label(graph, before[0])
    reply = queue(service, graph, limit=19)
    assert (reply["stale"], nodes(reply)) == (True, before[1:])
    service.step(Lane.LIVE)
    assert not queue(service, graph)["stale"]


def test_labels_sent_while_the_queue_is_refreshed_leave_it_stale(service, monkeypatch):
    graph = service.create(rounds=0)
    service.step()
    fit = Workbench.quick_model
    with monkeypatch.context() as patch:
        patch.setattr(Workbench, "quick_model", lambda *a: service.label(graph, "n30") and fit(*a))
        service.step(Lane.LIVE)
    assert queue(service, graph)["stale"]
    service.work()
    assert not queue(service, graph)["stale"]


def test_copies_of_a_post_are_handed_out_once(service):
    upload = toy_upload(rounds=0)
    text = "worthless flag emblem filth on the bridge today"
    upload["nodes"] += [{"id": f"copy{n}", "text": text + "!" * (n % 2)} for n in range(30)]
    graph = service.call("POST", "/graphs", upload)["id"]
    service.work()
    copies = [node for node in nodes(queue(service, graph, limit=200)) if "copy" in node]
    assert 1 <= len(copies) <= 2


def test_other_orders(service):
    graph = service.create(rounds=0)
    service.work()
    likely = queue(service, graph, limit=10, **{"class": "Hate Symbol"})
    assert {true_label(node) for node in nodes(likely)} == {"hate symbol"}
    shuffled = nodes(queue(service, graph, order="random", limit=200))
    assert sorted(shuffled) == sorted(f"n{node}" for node in range(9, 90))
    assert shuffled != [f"n{node}" for node in range(9, 90)]


def test_a_description_finds_a_class_before_it_has_any_label(service):
    graph = service.create(labelled=0, rounds=0)
    body = {"descriptions": {"BENIGN": "library garden weather market school", "hate symbol": " "}}
    service.call("PUT", f"/graphs/{graph}/descriptions", body)
    service.work()
    found = nodes(queue(service, graph, limit=10, **{"class": "benign"}))
    assert sum(true_label(node) == "benign" for node in found) >= 9
    assert list(service.get(f"/graphs/{graph}")["descriptions"]) == ["benign"]


@pytest.mark.parametrize(
    ("status", "query", "cause"),
    [
        (422, "order=likely", "needs a class"),
        (422, "order=random&class=benign", "take none"),
        (422, "class=benin", "Did you mean 'benign'"),
        (422, "order=best", "order"),
        (422, "limit=0", "limit"),
        (409, "order=audit", "No audit is open"),
    ],
)
def test_a_bad_request_for_the_queue_names_the_cause(service, status, query, cause):
    assert cause in service.refusal(status, "GET", f"/graphs/{service.create()}/queue?{query}")


def test_a_wrong_label_is_the_first_suspect_until_it_is_corrected(service):
    graph = service.create(labelled=45, rounds=0)
    service.label(graph, n3="hate symbol")
    service.work()
    path = f"/graphs/{graph}/suspect-labels"
    worst = service.get(path)["items"][0]
    assert (worst["node"], worst["label"], worst["suggested"]) == ("n3", "hate symbol", "benign")
    assert worst["probability"] < 0.2 < worst["suggested_probability"]
    service.label(graph, "n3")
    assert service.get(path)["stale"]
    assert "n3" not in nodes(service.get(path))


def test_a_queue_that_failed_is_built_again_with_the_next_round(service, monkeypatch):
    graph = service.create(rounds=1)
    service.step()
    with monkeypatch.context() as patch:
        patch.setattr("sitgraph.workers.work.refresh_review", lambda *_: 1 / 0)
        service.work_live()
    assert service.get(f"/graphs/{graph}")["error"]
    service.work()
    assert not queue(service, graph)["stale"]


def test_a_graph_without_labels_can_retry_its_encoding(start_service, tmp_path):
    broken = start_service(text_encoder=str(tmp_path / "missing"))
    graph = broken.create(labelled=0)
    broken.work()
    mended = start_service()
    assert "/queue retries" in mended.refusal(409, "POST", f"/graphs/{graph}/rounds")
    mended.call("POST", f"/graphs/{graph}/queue")
    mended.work()
    assert (len(nodes(queue(mended, graph))), mended.get(f"/graphs/{graph}")["error"]) == (20, None)
