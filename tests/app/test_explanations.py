import pytest

from tests.toy import CLASSES, TOPICS, toy_graph, toy_upload


@pytest.mark.parametrize("rounds", [0, 1])
def test_an_explanation_names_real_labels_and_real_neighbours(service, rounds):
    graph = service.create(rounds=rounds)
    service.work()
    found, served = service.get("/nodes/n50/explanation"), service.predictions(graph)
    assert found["prediction"] == served["n50"]
    assert found["model_answer"] == {key: served["n50"][key] for key in ("label", "confidence")}
    assert 0 < found["graph_share"] <= 1
    assert {(d["label"], d["source"]) for d in found["labelled_nodes"]} == {
        ("hate symbol", "expert")
    }
    linked = {f"n{node}" for edge in toy_graph()[2] if 50 in edge for node in edge} - {"n50"}
    assert set() < {driver["node"] for driver in found["neighbours"]} <= linked
    shares = [driver["share"] for driver in found["neighbours"]]
    assert shares == sorted(shares, reverse=True)


def test_an_innocent_post_in_bad_company_can_be_told_from_a_guilty_one(service):
    upload = toy_upload(labelled=30, rounds=0)
    upload["nodes"].append({"id": "a/b", "text": "the library and the garden on market today"})
    upload["edges"] += [{"source": "a/b", "target": f"n{node}"} for node in range(1, 60, 3)]
    graph = service.call("POST", "/graphs", upload)["id"]
    service.work()
    found = service.get("/nodes/a%2Fb/explanation")
    assert (found["prediction"]["label"], found["text_alone"]["label"]) == ("hate speech", "benign")
    for agrees, count in (True, 0), (False, 1):
        page = service.get(f"/graphs/{graph}/predictions", id="a/b", text_agrees=agrees)
        assert len(page["items"]) == count


def test_there_is_nothing_to_explain_before_a_model(service):
    service.create()
    assert "No model has scored" in service.refusal(404, "GET", "/nodes/n0/explanation")
    assert "no prediction yet" in service.refusal(404, "GET", "/nodes/n50/explanation")


def test_the_state_shows_the_weights_that_the_labels_gave(service):
    upload = toy_upload(labelled=45, rounds=0)
    for number, node in enumerate(upload["nodes"]):
        node |= {"text": f"post {number % 7}", "features": {"kind": CLASSES[number % 3]}}
    graph = service.call("POST", "/graphs", upload | {"edges": []})["id"]
    assert service.get(f"/graphs/{graph}")["weights"] is None
    service.work()
    weights = service.get(f"/graphs/{graph}")["weights"]
    assert 0 <= weights.pop("class_names") <= 1
    assert weights["features"] > 0.7
    assert sum(weights.values()) == pytest.approx(1, abs=0.01)


def test_descriptions_are_checked_and_reach_the_model(service):
    wrong = toy_upload() | {"descriptions": {"benin": "Harmless"}}
    assert "Did you mean 'benign'" in service.refusal(422, "POST", "/graphs", wrong)
    graph = service.create(rounds=0)
    service.work()
    before, path = service.get(f"/graphs/{graph}")["weights"], f"/graphs/{graph}/descriptions"
    twice = {"descriptions": {"benign": "a", "Benign": "b"}}
    assert "twice" in service.refusal(422, "PUT", path, twice)
    service.call("PUT", path, {"descriptions": TOPICS})
    service.work()
    assert service.get(f"/graphs/{graph}")["weights"]["class_names"] > before["class_names"] + 0.1
