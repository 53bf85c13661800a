import pytest
from sqlalchemy import select

from sitgraph.app.tables import Round
from sitgraph_core import rounds


def served(service, graph):
    state = service.get(f"/graphs/{graph}")
    return state["served_round"], state["pinned"]


def another_round(service, graph, node):
    round_id = service.label(graph, node)["round"]
    service.work()
    return round_id


@pytest.fixture
def graph(service):
    graph = service.create(rounds=1)
    service.work()
    return graph


def test_a_rollback_restores_a_round_exactly_and_stays_until_released(service, graph):
    first, expected = service.rounds(graph)[0]["id"], service.get("/nodes/n80/prediction")
    another_round(service, graph, "n20")
    assert service.get("/nodes/n80/prediction") != expected

    assert service.call("POST", f"/rounds/{first}/promote")["outdated"]
    third = another_round(service, graph, "n21")
    assert served(service, graph) == (first, True)
    assert service.get("/nodes/n80/prediction") == expected
    assert service.get("/nodes/n21/prediction")["source"] == "expert"
    waiting = service.get(f"/rounds/{third}")
    assert (waiting["promoted"], "pinned" in waiting["reason"]) == (False, True)

    service.call("DELETE", f"/graphs/{graph}/pin")
    assert served(service, graph) == (third, False)
    assert service.get(f"/rounds/{third}")["promoted"]


def test_with_manual_promotion_nothing_goes_live_without_an_operator(service):
    graph = service.create(rounds=1, promote="manual")
    service.work()
    [round_] = service.rounds(graph)
    assert (round_["promoted"], round_["kept"], "manual" in round_["reason"]) == (False, True, True)
    assert "promoted" in service.refusal(404, "GET", "/nodes/n50/prediction")
    preview = service.get(f"/graphs/{graph}/predictions", round=round_["id"])["items"]
    assert {row["round"] for row in preview} == {round_["id"]}

    service.call("PUT", f"/graphs/{graph}/pin", {"predictions": "quick"})
    assert service.get("/nodes/n50/prediction")["model"] == "quick"
    service.call("POST", f"/rounds/{round_['id']}/promote")
    service.call("DELETE", f"/graphs/{graph}/pin")
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"promote": "always"}})
    service.work()
    another_round(service, graph, "n20")
    assert served(service, graph) == (round_["id"], False)


def test_one_round_can_be_held_back_on_a_graph_that_promotes(service, graph):
    before = served(service, graph)
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"promote": "manual"}})
    service.work()
    service.call("DELETE", f"/graphs/{graph}/pin")
    assert served(service, graph) == before


def test_a_refused_round_is_kept_for_an_operator_while_the_quick_model_serves_its_labels(
    service, graph, monkeypatch
):
    monkeypatch.setattr(rounds, "objection", lambda *_: "It collapsed.")
    refused = another_round(service, graph, "n20")
    state = service.get(f"/graphs/{graph}")
    assert (state["served_round"], state["outdated"]) == (None, False)
    assert service.get(f"/rounds/{refused}")["reason"] == "It collapsed."
    service.call("POST", f"/rounds/{refused}/promote")
    assert service.get("/nodes/n50/prediction")["round"] == refused


def test_old_rounds_are_dropped_but_never_the_pinned_one(start_service, graph):
    service = start_service(kept_rounds=1)
    service.call("PUT", f"/graphs/{graph}/pin")
    second = another_round(service, graph, "n20")
    another_round(service, graph, "n21")
    assert [round_["kept"] for round_ in service.rounds(graph)] == [True, False, True]
    assert service.row_counts()["predictions"] == 3 * 90  # With the quick model's.
    assert "are gone" in service.refusal(409, "POST", f"/rounds/{second}/promote")
    assert "KEPT_ROUNDS" in service.refusal(409, "GET", f"/rounds/{second}/pseudo-labels")
    kept = [each["pseudo_labels"] for each in service.rounds(graph) if each["kept"]]
    assert service.row_counts()["pseudo_labels"] == sum(sum(each.values()) for each in kept) > 0
    with service.database.read() as session:
        has_weights = session.scalars(select(Round.weights.is_not(None)).order_by(Round.key))
        assert list(has_weights) == [True, False, True]


def test_what_has_no_predictions_cannot_be_served(service, graph):
    other = service.create()
    waiting = service.rounds(other)[0]["id"]
    assert "is queued" in service.refusal(409, "POST", f"/rounds/{waiting}/promote")
    assert "no served predictions" in service.refusal(409, "PUT", f"/graphs/{other}/pin")
    body = {"predictions": "audited"}
    assert "no audited" in service.refusal(409, "PUT", f"/graphs/{graph}/pin", body)
    path = f"/graphs/{other}/predictions?round={service.rounds(graph)[0]['id']}"
    assert "another graph" in service.refusal(404, "GET", path)


def test_a_series_stops_once_nothing_changes(service):
    graph = service.create(rounds=20)
    service.work()
    *earlier, last = service.rounds(graph)
    assert len(earlier) < 5
    assert (last["settled"], last["following"]) == (True, 0)
    assert not any(round_["settled"] for round_ in earlier)


def test_falling_back_to_the_quick_model_loses_no_labels(service, graph):
    another_round(service, graph, "n20")
    state = service.call("PUT", f"/graphs/{graph}/pin", {"predictions": "quick"})
    assert (state["served_round"], state["outdated"]) == (None, False)
