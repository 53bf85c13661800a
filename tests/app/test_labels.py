from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from sitgraph.app.tables import Lane, now
from sitgraph.workers.leases import claim
from tests.toy import toy_upload


@pytest.mark.usefixtures("restless")
def test_a_label_shows_at_once_and_starts_one_round(service):
    graph = service.create(rounds=2)
    service.work()
    started = service.label(graph, n30="Hate Symbol ")["round"]
    prediction = service.get("/nodes/n30/prediction")
    assert (prediction["label"], prediction["source"], prediction["confidence"]) == (
        "hate symbol",
        "expert",
        1,
    )
    assert service.get(f"/graphs/{graph}")["busy"]

    service.work()
    assert [round_["labels"] for round_ in service.rounds(graph)] == [9, 9, 10]
    assert service.get("/nodes/n30/prediction")["label"] == "hate symbol"
    assert service.get("/nodes/n31/prediction")["round"] == started


def test_a_correction_wins_and_the_history_stays(service):
    graph = service.create(labelled=0)
    service.label(graph, n1="benign")
    service.label(graph, n1="hate speech")
    assert service.get("/nodes/n1/prediction")["label"] == "hate speech"
    counts = service.row_counts()
    assert (counts["labels"], counts["label_events"]) == (1, 2)


def test_training_starts_when_two_classes_have_labels(service):
    graph = service.create(labelled=0, rounds=2)
    assert service.label(graph, "n0") == {
        "pending": 0,
        "round": None,
        "reason": "Training starts once two classes have labels.",
    }
    service.work()
    state = service.get(f"/graphs/{graph}")
    assert (state["busy"], state["error"], state["counts"]["predictions"]) == (False, None, 0)
    assert "no prediction yet" in service.refusal(404, "GET", "/nodes/n5/prediction")

    assert service.label(graph, "n1")["round"]
    service.work()
    assert [round_["status"] for round_ in service.rounds(graph)] == ["succeeded"] * 2


def test_labels_name_the_classes_of_a_graph_that_has_none(service):
    graph = service.call("POST", "/graphs", toy_upload(labelled=0) | {"classes": None})["id"]
    service.label(graph, n0="benign")
    assert service.label(graph, n1="spam", n2="hate")["round"]
    assert service.get(f"/graphs/{graph}")["classes"] == ["benign", "hate", "spam"]


def test_with_no_rounds_labels_refit_the_quick_model_in_the_live_lane(service):
    graph = service.create(labelled=2, rounds=0)
    service.work()
    before = service.get("/nodes/n50/prediction")["probabilities"]["hate symbol"]
    assert "config.rounds is 0" in service.label(graph, "n2")["reason"]
    assert [service.step(Lane.LIVE).job.kind for _ in range(2)] == ["queue", "quick"]
    assert service.get("/nodes/n50/prediction")["probabilities"]["hate symbol"] > before
    assert service.rounds(graph) == []


def test_a_burst_from_many_clients_makes_one_round_and_loses_nothing(service):
    graph = service.create(rounds=1)
    service.work()
    with ThreadPoolExecutor(10) as clients:
        replies = list(clients.map(lambda n: service.label(graph, f"n{n}"), range(10, 60)))
    assert len({reply["round"] for reply in replies}) == 1
    service.work()
    assert [round_["labels"] for round_ in service.rounds(graph)] == [9, 59]


def test_a_round_waits_for_a_pause_in_the_labels(service, monkeypatch):
    graph = service.create(rounds=1)
    service.work()
    moment = now()
    service.label(graph, "n20")
    monkeypatch.setattr("sitgraph.app.jobs.turns.now", lambda: moment + timedelta(seconds=0.2))
    assert claim(service.database, Lane.TRAIN, 600) is None
    monkeypatch.setattr("sitgraph.app.jobs.turns.now", lambda: now() + timedelta(seconds=0.4))
    assert claim(service.database, Lane.TRAIN, 600)


@pytest.mark.usefixtures("restless")
def test_labels_during_a_round_wait_for_the_next(service):
    graph = service.create(rounds=3)
    service.step()
    running = service.claim()
    waiting = {service.label(graph, node)["round"] for node in ("n20", "n21")}
    assert [round_["status"] for round_ in service.rounds(graph)] == ["running", "queued"]
    assert waiting == {service.rounds(graph)[1]["id"]}
    assert service.claim() is None

    service.runner.run(running)
    service.work()
    assert [round_["status"] for round_ in service.rounds(graph)] == ["succeeded"] * 3


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (
            {"node": "n11", "label": "benine"},
            "labels[1].label: 'benine' is not a class. Did you mean 'benign'?",
        ),
        ({"node": "zz", "label": "benign"}, "labels[1].node: the graph has no node 'zz'"),
        ({"node": "n10", "label": "hate speech"}, "labels[1]: node 'n10' has another label"),
        ({"node": "n11"}, "labels[1].label: Field required"),
    ],
)
def test_one_bad_label_refuses_the_whole_request(service, bad, expected):
    body = {"labels": [{"node": "n10", "label": "benign"}, bad]}
    assert expected in service.refusal(422, "POST", f"/graphs/{service.create()}/labels", body)


def test_a_body_that_is_not_json_names_its_cause(service):
    path = f"/graphs/{service.create()}/labels"
    assert "Content-Type" in service.refusal(415, "POST", path, data={"labels": "[]"})
    as_json = {"content": '{"labels": ', "headers": {"Content-Type": "application/json"}}
    assert "at character 11" in service.refusal(400, "POST", path, **as_json)


def test_a_class_can_be_added_to_a_trained_graph(service):
    graph = service.create(rounds=1)
    service.work()
    path, body = f"/graphs/{graph}/labels", {"labels": [{"node": "n40", "label": "scam"}]}
    assert "new_classes" in service.refusal(422, "POST", path, body)
    service.call("POST", path, body | {"new_classes": ["scam"]})
    assert service.get("/nodes/n50/prediction")["probabilities"]["scam"] == 0
    service.work()
    assert service.rounds(graph)[1]["status"] == "succeeded"
    assert service.get("/nodes/n50/prediction")["probabilities"]["scam"] > 0


def test_predictions_go_when_corrections_leave_one_class(service):
    graph = service.create(labelled=2, rounds=1)
    service.work()
    service.label(graph, n1="benign")
    service.work()
    assert list(service.predictions(graph)) == ["n0", "n1"]
    assert service.get(f"/graphs/{graph}")["counts"]["predictions"] == 0


def test_a_steady_stream_of_labels_cannot_hold_a_round_back_for_ever(service, monkeypatch):
    graph = service.create(rounds=1)
    service.work()
    service.label(graph, "n20")
    later = now() + timedelta(seconds=5)
    for module in ("app.rounds.service", "app.jobs.turns"):
        monkeypatch.setattr(f"sitgraph.{module}.now", lambda: later)
    service.label(graph, "n21")
    assert claim(service.database, Lane.TRAIN, 600)
