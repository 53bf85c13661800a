from collections import Counter

import pytest
import torch

from sitgraph_core.backbones.sit import Sit
from sitgraph_core.examples import Responses
from tests.toy import CLASSES

pytestmark = pytest.mark.usefixtures("restless")


@pytest.fixture
def graph(service):
    graph = service.create(rounds=0)
    service.work()
    return graph


def test_a_series_runs_with_its_own_config(service, graph):
    body = {"count": 2, "config": {"blend": False, "seed": 7}}
    first = service.call("POST", f"/graphs/{graph}/rounds", body)
    assert (first["status"], first["progress"], first["following"]) == ("queued", 0, 1)
    service.work()
    rounds = service.rounds(graph)
    assert [(r["number"], r["status"], r["progress"], r["config"]["seed"]) for r in rounds] == [
        (1, "succeeded", 1, 7),
        (2, "succeeded", 1, 7),
    ]
    assert rounds[0]["id"] == first["id"]
    assert rounds[1]["language_model"].startswith(f"{service.settings.language_model}@")
    assert {row["model"] for row in service.predictions(graph).values()} == {"sit"}
    assert service.get(f"/graphs/{graph}")["config"]["blend"] is True


def test_a_rounds_pseudo_labels_match_its_counts_and_its_predictions(service, graph):
    started = service.call("POST", f"/graphs/{graph}/rounds")["id"]
    service.work()
    taken = service.get(f"/rounds/{started}/pseudo-labels")["items"]
    counts = service.get(f"/rounds/{started}")["pseudo_labels"]
    assert list(counts) == CLASSES
    assert Counter(item["label"] for item in taken) == counts
    served = service.get(f"/graphs/{graph}/predictions", source="pseudo")["items"]
    assert [{key: row[key] for key in taken[0]} for row in served] == taken
    assert min(item["sit_confidence"] for item in taken) > 0.7
    assert service.get(f"/graphs/{graph}")["counts"]["labels"] == 9


def test_a_threshold_of_one_takes_nothing(service, graph):
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"threshold": 1}})
    service.work()
    assert service.rounds(graph)[0]["pseudo_labels"] == dict.fromkeys(CLASSES, 0)


def test_a_series_ends_when_no_node_is_left_unlabelled(service):
    graph = service.create(rounds=5, policy="paper", threshold=-100)
    service.work()
    [only] = service.rounds(graph)
    assert sum(only["pseudo_labels"].values()) == 81


def test_cancelling_ends_the_series_and_changes_nothing(service, graph):
    before = service.predictions(graph)
    started = service.call("POST", f"/graphs/{graph}/rounds", {"count": 3})["id"]
    for _ in range(2):
        assert service.call("POST", f"/rounds/{started}/cancel")["status"] == "cancelled"
    service.work()
    assert len(service.rounds(graph)) == 1
    assert service.predictions(graph) == before
    assert not service.get(f"/graphs/{graph}")["busy"]


def test_a_finished_round_cannot_be_cancelled(service, graph):
    started = service.call("POST", f"/graphs/{graph}/rounds")["id"]
    service.work()
    assert "already succeeded" in service.refusal(409, "POST", f"/rounds/{started}/cancel")


def test_a_waiting_round_is_joined_unless_its_config_differs(service, graph):
    path = f"/graphs/{graph}/rounds"
    waiting = service.call("POST", path)["id"]
    joined = service.call("POST", path, {"count": 2})
    assert (joined["id"], joined["following"]) == (waiting, 1)
    assert waiting in service.refusal(409, "POST", path, {"config": {"policy": "paper"}})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"count": 0}, "count"),
        ({"count": 51}, "limit of 50 rounds"),
        ({"config": {"treshold": 0.5}}, "config.treshold: unknown key"),
        ({"config": {"directed": True}}, "config.directed"),
    ],
)
def test_a_bad_request_names_its_field(service, body, expected):
    assert expected in service.refusal(422, "POST", f"/graphs/{service.create()}/rounds", body)


def test_a_round_needs_two_classes(service):
    graph = service.create(labelled=1)
    assert "two classes" in service.refusal(409, "POST", f"/graphs/{graph}/rounds")


def test_a_round_is_dropped_if_a_correction_leaves_one_class(service):
    graph = service.create(labelled=2)
    service.label(graph, n1="benign")
    service.work()
    [dropped] = service.rounds(graph)
    assert dropped["status"] == "cancelled"
    assert "two classes" in dropped["error"]


@pytest.mark.parametrize(("promote", "model"), [("gated", "quick"), ("always", "sit")])
def test_a_collapsed_round_is_served_only_if_asked_for(service, monkeypatch, promote, model):
    one_answer = Responses(torch.tensor([[1.0, 0, 0]] * 90), torch.ones(90))
    monkeypatch.setattr(Sit, "predict", lambda _: one_answer)
    graph = service.create(rounds=1, blend=False, promote=promote)
    service.work()
    [round_] = service.rounds(graph)
    assert (round_["status"], round_["promoted"]) == ("succeeded", promote == "always")
    assert ("agrees with only" in (round_["reason"] or "")) == (promote == "gated")
    assert {row["model"] for row in service.predictions(graph).values()} == {model}


def test_a_rejected_round_leaves_nothing_to_the_next(service, monkeypatch):
    graph = service.create(rounds=1, blend=False, policy="paper")
    with monkeypatch.context() as patch:
        patch.setattr(Sit, "predict", lambda _: Responses(torch.eye(3)[[0] * 90], torch.ones(90)))
        service.work()
    service.call("POST", f"/graphs/{graph}/rounds")
    service.work()
    rejected, next_one = service.rounds(graph)
    assert (rejected["promoted"], rejected["pseudo_labels"]["benign"]) == (False, 81)
    assert next_one["promoted"]
    assert next_one["pseudo_labels"]["benign"] < 40


@pytest.mark.parametrize(
    ("cancelled", "statuses"), [(0, ["cancelled", "succeeded"]), (1, ["succeeded", "cancelled"])]
)
def test_a_series_that_labels_have_joined_ends_with_either_round(service, cancelled, statuses):
    graph = service.create(rounds=3)
    service.step()
    running = service.claim()
    service.label(graph, "n20")
    service.call("POST", f"/rounds/{service.rounds(graph)[cancelled]['id']}/cancel")
    service.runner.run(running)
    service.work()
    assert [round_["status"] for round_ in service.rounds(graph)] == statuses


def test_the_state_says_when_a_cancelled_round_left_labels_unlearned(service):
    graph = service.create(rounds=1)
    service.work()
    assert not service.get(f"/graphs/{graph}")["outdated"]
    service.call("POST", f"/rounds/{service.label(graph, 'n20')['round']}/cancel")
    assert service.get(f"/graphs/{graph}")["outdated"]
