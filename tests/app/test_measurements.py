"""Breakdowns of an audit, the accuracy curve and comparisons, against what the test knows."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

from tests.app.test_audits import audit, waiting
from tests.toy import true_label

SIZE = 200


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    monkeypatch.setattr(np.random, "default_rng", partial(np.random.default_rng, 0))


@pytest.fixture
def graph(service):
    graph = service.create(size=SIZE, labelled=3, rounds=0)
    service.work()
    return graph


def items(service, graph):
    return service.get(f"/graphs/{graph}/audit/items", limit=1000)["items"]


def weighted(items, is_so):
    weights = [item["draws"] / item["probability"] for item in items]
    return pytest.approx(np.average([is_so(item) for item in items], weights=weights))


def curve(service, graph, **params):
    return service.get(f"/graphs/{graph}/accuracy-curve", **params)["points"]


def teach(service, graph, count):
    """Label nodes outside the audit, and return the new model's predictions."""
    drawn = {item["node"] for item in items(service, graph)}
    rows = service.predictions(graph).items()
    free = [node for node, row in rows if row["source"] != "expert" and node not in drawn]
    service.label(graph, *free[:count])
    service.work()
    return service.predictions(graph)


def test_breakdowns_weigh_the_audit_and_ignore_training_labels(service, graph):
    said, path = service.predictions(graph), f"/graphs/{graph}/audit"
    audit(service, graph, size=80, **{"class": "benign"})
    drawn = [item | {"said": said[item["node"]]} for item in items(service, graph)]

    cells = service.get(f"{path}/confusion")["cells"]
    assert {(cell["predicted"], cell["actual"]): cell["labels"] for cell in cells} == Counter(
        (item["said"]["label"], item["label"]) for item in drawn
    )
    for cell in cells:
        row = [item for item in drawn if item["said"]["label"] == cell["predicted"]]
        actual = cell["actual"]
        assert cell["share"]["estimate"] == weighted(row, lambda i, c=actual: i["label"] == c)

    bands = service.get(f"{path}/calibration")["bands"]
    assert sum(band["predictions"] for band in bands) == SIZE - 3
    band = max(bands, key=lambda band: band["predictions"])
    ends = band["min_confidence"], band["max_confidence"]
    inside = [item for item in drawn if ends[0] <= item["said"]["confidence"] < ends[1]]
    right = weighted(inside, lambda item: item["label"] == item["said"]["label"])
    assert band["accuracy"]["estimate"] == right

    point = service.get(f"{path}/precision-curve", **{"class": "benign"})["points"][9]
    covered = service.predictions(graph, label="benign", min_confidence=point["confidence"])
    assert point["covered"] == sum(row["source"] == "model" for row in covered.values())
    flagged = [item for item in drawn if item["said"]["label"] == "benign"]
    above = [item for item in flagged if item["said"]["confidence"] >= point["confidence"]]
    assert point["precision"]["estimate"] == weighted(above, lambda i: i["label"] == "benign")


def test_an_unanswered_audit_estimates_nothing_and_a_retired_class_has_no_name(service, graph):
    path = f"/graphs/{graph}/audit"
    assert "no audit" in service.refusal(404, "GET", f"{path}/confusion")
    service.call("POST", path, {"size": 30})
    assert service.get(f"{path}/confusion")["cells"] == curve(service, graph) == []
    bands = service.get(f"{path}/calibration")["bands"]
    assert {band["accuracy"]["estimate"] for band in bands} == {None}
    assert "class" in service.refusal(422, "GET", f"{path}/precision-curve?class=none")

    service.label(graph, *waiting(service, graph))
    service.call("POST", f"{path}/close")
    assert curve(service, graph)
    service.call("POST", f"/graphs/{graph}/classes", {"retire": ["benign"]})
    assert None in {cell["actual"] for cell in service.get(f"{path}/confusion")["cells"]}
    assert curve(service, graph) == []


def test_late_answers_measure_models_that_are_gone_and_outlast_their_audit(service, graph):
    path = f"/graphs/{graph}/audit"
    service.call("POST", path, {"size": 50})
    models = [service.predictions(graph), *(teach(service, graph, 6) for _ in range(3))]
    assert service.row_counts()["prediction_sets"] == 2
    service.label(graph, *waiting(service, graph))
    service.call(
        "POST", f"/graphs/{graph}/deletions", {"nodes": [items(service, graph)[7]["node"]]}
    )

    points, drawn = curve(service, graph), items(service, graph)
    assert [(point["labels"], point["served"]) for point in points] == [
        *((count, False) for count in (3, 9, 15)),
        (21, True),
    ]
    for point, said in zip(points, models, strict=True):
        right = weighted(drawn, lambda i, said=said: said[i["node"]]["label"] == i["label"])
        assert point["accuracy"]["estimate"] == right
    assert points[-1]["accuracy"] == service.get(f"/graphs/{graph}/error-rates")["accuracy"]
    assert curve(service, graph, limit=2) == points[::3]

    service.call("POST", f"{path}/close")
    service.work()
    fixed = [point | {"served": False} for point in points]
    assert curve(service, graph) == fixed
    audit(service, graph, size=10)
    *earlier, latest = curve(service, graph)
    assert (earlier, latest["labels"], latest["accuracy"]["labels"]) == (fixed, 70, 10)


def test_a_model_is_never_measured_on_a_label_that_it_learned(service, graph):
    service.call("POST", f"/graphs/{graph}/audit", {"size": 20})
    teach(service, graph, 10)
    taught = [n for n, row in teach(service, graph, 10).items() if row["source"] == "expert"]
    service.call("PUT", f"/graphs/{graph}/pin")
    withdrawal = {"labels": [{"node": node} for node in taught[-5:]]}
    service.call("POST", f"/graphs/{graph}/labels/withdraw", withdrawal)
    service.call("PATCH", f"/graphs/{graph}/audit", {"size": SIZE})
    service.label(graph, *waiting(service, graph))

    measured = {point["labels"]: point["accuracy"]["labels"] for point in curve(service, graph)}
    # The second model was retired before the audit grew.
    assert measured == {3: SIZE - 3, 13: 20, 23: SIZE - 23}
    assert service.get(f"/graphs/{graph}/audit/calibration")["labels"] == SIZE - 23


def test_rounds_are_measured_and_listed_newest_first(start_service):
    service = start_service(kept_rounds=1)
    graph = service.create(size=45, rounds=1, promote="always")
    service.work()
    audit(service, graph, size=10)
    for _ in range(2):
        teach(service, graph, 1)
    points = [point for point in curve(service, graph) if point["round"]]
    assert [(each["round_number"], each["labels"]) for each in points] == [(1, 9), (2, 10), (3, 11)]

    def numbers(**params):
        page = service.get(f"/graphs/{graph}/rounds", order="newest", **params)
        return [each["number"] for each in page["items"]], page["next"]

    first, cursor = numbers(limit=2)
    assert (first, numbers(cursor=cursor)) == ([3, 2], ([1], None))
    assert (numbers(kept=True)[0], numbers(kept=False)[0]) == ([3, 1], [2])
    gone = f"/graphs/{graph}/comparison?before={points[1]['round']}"
    assert "are gone" in service.refusal(409, "GET", gone)
    assert service.get(f"/graphs/{graph}/comparison", before=points[2]["round"])["moves"] == []
    foreign = f"/graphs/{service.create()}/comparison?before={points[2]['round']}"
    assert "another graph" in service.refusal(404, "GET", foreign)


def test_models_that_no_audit_measured_leave_nothing_behind(service, graph):
    for node in range(10, 15):
        service.label(graph, f"n{node}")
        service.work()
    assert service.row_counts()["measurements"] == 2


def test_a_comparison_counts_the_moves_of_unlabelled_nodes(service, graph):
    service.call("PUT", f"/graphs/{graph}/pin")
    before = service.predictions(graph)
    service.label(graph, **{f"n{node}": true_label(f"n{node % 2}") for node in range(3, 30)})
    service.work()
    found = service.get(f"/graphs/{graph}/comparison", before="served", after="quick")
    service.call("DELETE", f"/graphs/{graph}/pin")
    after = service.predictions(graph, source="model")

    moved = {n: row for n, row in after.items() if row["label"] != before[n]["label"]}
    expected = Counter((before[node]["label"], row["label"]) for node, row in moved.items())
    assert (found["compared"], found["changed"]) == (SIZE - 30, len(moved))
    assert {(move["before"], move["after"]): move["nodes"] for move in found["moves"]} == expected
    largest = found["moves"][0]
    assert largest["nodes"] == max(expected.values()) > 3
    confidences = [
        row["confidence"]
        for node, row in moved.items()
        if (before[node]["label"], row["label"]) == (largest["before"], largest["after"])
    ]
    surest = sorted(confidences, reverse=True)[:3]
    assert [example["confidence_after"] for example in largest["examples"]] == surest
    example = largest["examples"][0]
    [node] = service.get(f"/graphs/{graph}/nodes", id=example["node"])["items"]
    assert example["excerpt"] == node["text"]
    assert "no audited" in service.refusal(409, "GET", f"/graphs/{graph}/comparison?after=audited")
