from functools import partial

import numpy as np
import pytest

from tests.toy import toy_graph, toy_upload, true_label

SIZE = 300


@pytest.fixture
def graph(service, monkeypatch):
    monkeypatch.setattr(np.random, "default_rng", partial(np.random.default_rng, 0))
    upload = toy_upload(SIZE, labelled=15, rounds=0)
    for number, node in enumerate(upload["nodes"]):
        node["metadata"] = {"forum": number % 2} if number % 5 else None
        node["created_at"] = f"2026-03-{1 + number % 28:02}T00:00:00Z"
    graph = service.call("POST", "/graphs", upload)["id"]
    service.work()
    return graph


def waiting(service, graph):
    reply = service.get(f"/graphs/{graph}/queue", order="audit", limit=1000)
    return [item["node"] for item in reply["items"]]


def audit(service, graph, truth=true_label, **body):
    """Start an audit and answer all of it."""
    service.call("POST", f"/graphs/{graph}/audit", body)
    answers = {node: truth(node) for node in waiting(service, graph)}
    service.label(graph, **answers)
    service.work()
    return answers


def threshold(service, graph, **params):
    return service.get(
        f"/graphs/{graph}/thresholds", **{"class": "benign", "precision": 0.6} | params
    )


def test_the_queue_holds_audit_items_only_while_an_audit_is_open(service, graph):
    def purposes():
        return [item["purpose"] for item in service.get(f"/graphs/{graph}/queue", limit=4)["items"]]

    assert purposes() == ["training"] * 4
    service.call("POST", f"/graphs/{graph}/audit", {"size": 20})
    assert purposes() == ["training", "audit"] * 2
    service.label(graph, waiting(service, graph)[0])
    assert purposes() == ["audit", "training"] * 2
    service.call("POST", f"/graphs/{graph}/audit/close")
    assert purposes() == ["training"] * 4


def test_nothing_learns_from_an_audit_until_it_is_closed(service, graph):
    twin = service.call("POST", "/graphs", toy_upload(SIZE, labelled=15, rounds=0))["id"]
    answers = audit(service, graph, truth=lambda _: "benign", size=60)
    free = next(f"n{node}" for node in range(15, SIZE) if f"n{node}" not in answers)
    assert "answer the audit" in service.label(graph, **answers)["reason"]
    for each in graph, twin:
        service.label(each, free)
    service.work()
    expected, counts = service.predictions(twin), service.get(f"/graphs/{graph}")["counts"]
    assert (counts["labels"], counts["audit_labels"]) == (76, 60)
    for node, row in service.predictions(graph).items():
        assert row["source"] == "expert" if node in answers else row == expected[node]

    service.call("POST", f"/graphs/{graph}/audit/close")
    service.work()
    assert service.get(f"/graphs/{graph}")["counts"]["audit_labels"] == 0
    guesses = [
        row["label"] for row in service.predictions(graph).values() if row["source"] == "model"
    ]
    assert guesses.count("benign") > 0.45 * len(guesses)


def test_error_rates_are_those_of_the_stored_sampling_probabilities(service, graph):
    before = service.predictions(graph)

    def truth(node):
        return "benign" if node.endswith("7") else true_label(node)

    audit(service, graph, truth, size=150, **{"class": "hate speech"})
    items = service.get(f"/graphs/{graph}/audit/items", limit=1000)["items"]
    weights = [item["draws"] / item["probability"] for item in items]
    right = [before[item["node"]]["label"] == item["label"] for item in items]
    rates = service.get(f"/graphs/{graph}/error-rates")
    assert rates["labels"] == len(items) == 150
    assert rates["accuracy"]["estimate"] == pytest.approx(np.average(right, weights=weights))
    actual = np.mean(
        [row["label"] == truth(n) for n, row in before.items() if row["source"] == "model"]
    )
    assert rates["accuracy"]["low"] < actual < rates["accuracy"]["high"] < 0.99
    assert rates["classes"]["benign"]["recall"]["estimate"] < 0.95


def test_a_skipped_item_holds_back_the_later_answers(service, graph):
    service.call("POST", f"/graphs/{graph}/audit", {"size": 10})
    nodes = waiting(service, graph)
    service.label(graph, *nodes[:3], *nodes[4:])
    state = service.get(f"/graphs/{graph}/audit")
    assert (state["size"], state["answered"], state["counted"]) == (10, 9, 3)
    assert waiting(service, graph) == [nodes[3]]
    assert "6 answers do not count yet" in threshold(service, graph)["reason"]


def test_splits_show_guilt_by_association_and_a_weak_forum(service, graph):
    before = service.predictions(graph)
    flagged = {node for node, row in before.items() if row["label"] == "hate speech"}
    pairs = [(f"n{a}", f"n{b}") for a, b in toy_graph(SIZE)[2] if a != b]
    associates = {a for pair in pairs for a, b in (pair, pair[::-1]) if b in flagged}
    answers = audit(
        service, graph, lambda n: "benign" if n[-1] in "1379" else true_label(n), size=200
    )

    def split(**params):
        groups = service.get(f"/graphs/{graph}/error-rates", **params)["groups"]
        return {group["value"]: group for group in groups}

    groups = split(flagged="hate speech")
    assert groups[True]["labels"] == len(associates & answers.keys())
    wrongly = {v: g["classes"]["hate speech"]["false_positive_rate"] for v, g in groups.items()}
    assert wrongly[True]["low"] > wrongly[False]["high"]
    service.call("POST", f"/graphs/{graph}/audit/close")
    assert split(flagged="hate speech") == groups
    groups = split(metadata="forum")
    assert groups.keys() == {"0", "1", None}
    assert groups["1"]["accuracy"]["high"] < groups["0"]["accuracy"]["low"]
    assert "'forum'" in service.refusal(422, "GET", f"/graphs/{graph}/error-rates?metadata=form")


def test_a_threshold_says_what_it_needs_and_then_what_it_covers(service, graph):
    found = threshold(service, graph)
    assert (found["confidence"], found["applies"], found["audit"]) == (None, False, None)
    assert "starts an audit" in found["reason"]
    audit(service, graph, size=5, **{"class": "benign"})
    found = threshold(service, graph)
    size = 5 + found["more_labels"]
    assert f'"size": {size}' in found["reason"]

    assert service.call("PATCH", f"/graphs/{graph}/audit", {"size": 2 * size})["size"] == 2 * size
    service.label(graph, *waiting(service, graph))
    found = threshold(service, graph)
    assert (found["applies"], found["reason"], found["more_labels"]) == (True, None, 0)
    covered = [
        node
        for node, row in service.predictions(graph).items()
        if (row["label"], row["source"]) == ("benign", "model")
        and row["confidence"] >= found["confidence"]
    ]
    assert found["covered"] == len(covered)
    assert found["period"]["last_node_at"] == "2026-03-28T00:00:00Z"


def test_a_threshold_can_require_that_the_text_agrees(service, graph):
    audit(service, graph, size=100)
    path = f"/graphs/{graph}/predictions"
    agreed = service.get(path, label="benign", source="model", text_agrees=True, limit=1000)[
        "items"
    ]
    found = threshold(service, graph, text_agrees=True)
    assert found["covered"] == sum(row["confidence"] >= found["confidence"] for row in agreed)
    assert found["covered"] < threshold(service, graph)["covered"]


def test_a_poor_model_gets_no_threshold(service, graph):
    audit(service, graph, lambda n: "hate symbol" if int(n[1:]) % 2 else true_label(n), size=200)
    found = threshold(service, graph, precision=0.95)
    assert (found["confidence"], found["more_labels"], found["covered"]) == (None, None, 0)
    assert "lower one" in found["reason"]


def test_a_threshold_stops_applying_when_another_model_is_served(service, graph):
    audit(service, graph, size=100)
    found = threshold(service, graph)
    service.label(graph, "n0")
    service.work()
    later = threshold(service, graph)
    assert (later["applies"], later["confidence"]) == (False, found["confidence"])
    assert "Other predictions" in later["reason"]
    rates = f"/graphs/{graph}/error-rates"
    assert service.get(rates)["served"]

    service.call("POST", f"/graphs/{graph}/audit/close")
    service.work()
    assert not service.get(rates)["served"]
    assert "learned from its labels" in service.refusal(409, "GET", f"{rates}?predictions=served")
    service.call("PUT", f"/graphs/{graph}/pin", {"predictions": "audited"})
    assert threshold(service, graph) == found


def test_a_new_audit_leaves_out_what_the_last_one_taught(service, graph):
    answers = audit(service, graph, size=100)
    assert "is open" in service.refusal(409, "POST", f"/graphs/{graph}/audit")
    assert "already has 100" in service.refusal(422, "PATCH", f"/graphs/{graph}/audit", {"size": 9})
    service.call("POST", f"/graphs/{graph}/audit/close")
    assert "is closed" in service.refusal(409, "POST", f"/graphs/{graph}/audit/close")
    service.work()
    assert not audit(service, graph, size=5000).keys() & answers.keys()
    assert service.get(f"/graphs/{graph}/audit")["size"] == SIZE - 115
    service.call("POST", f"/graphs/{graph}/audit/close")
    assert "Every node" in service.refusal(409, "POST", f"/graphs/{graph}/audit")
    assert threshold(service, graph)["covered"] == 0
    service.call("DELETE", f"/graphs/{graph}")
    assert service.filled_tables() == {"changes", "shared_settings"}


def test_an_audit_needs_predictions_and_its_reports_need_an_audit(service):
    path = f"/graphs/{service.create()}"
    assert "No predictions" in service.refusal(409, "POST", f"{path}/audit")
    assert "No predictions" in service.refusal(409, "GET", f"{path}/thresholds?class=benign")
    assert "no audit" in service.refusal(404, "GET", f"{path}/error-rates")
    assert "class" in service.refusal(422, "GET", f"{path}/thresholds")
    assert "precision" in service.refusal(
        422, "GET", f"{path}/thresholds?class=benign&precision=95"
    )


def test_corrections_after_closing_do_not_flatter_the_audit(service, graph):
    answers = audit(service, graph, truth=lambda _: "benign", size=60)
    service.call("POST", f"/graphs/{graph}/audit/close")
    before = service.get(f"/graphs/{graph}/error-rates")["accuracy"]
    service.label(graph, *answers)
    assert service.get(f"/graphs/{graph}/error-rates")["accuracy"] == before


def test_starting_an_audit_does_not_hide_a_failed_round(service, graph, monkeypatch):
    monkeypatch.setattr("sitgraph.workers.work.run_round", lambda *_: 1 / 0)
    service.call("POST", f"/graphs/{graph}/rounds")
    service.work()
    audit(service, graph, size=5)
    assert "ZeroDivisionError" in service.get(f"/graphs/{graph}")["error"]
