import pytest

from sitgraph.app.tables import Lane, Prediction
from sitgraph.workers import prediction_sets, publishing
from sitgraph.workers.runner import Runner
from sitgraph_core.backbones.sit import Sit
from sitgraph_core.text_encoder import TextEncoder
from tests.toy import CLASSES, save_language_model, toy_graph, toy_upload


@pytest.fixture
def before_the_flip(after):
    """Run `action` once: when a round's predictions are written but not yet served."""

    def patch(action):
        actions = [action]

        def maybe(lease, table, _):
            if table is Prediction and lease.job.kind == "round" and actions:
                actions.pop()()

        after(prediction_sets, "_write_rows", maybe)

    return patch


@pytest.fixture
def graph(service):
    graph = service.create(rounds=1)
    service.step()
    return graph


def test_nothing_of_a_round_shows_before_all_of_it(service, graph, before_the_flip):
    quick, seen = service.predictions(graph), []
    path = f"/rounds/{service.rounds(graph)[0]['id']}/pseudo-labels"
    before_the_flip(lambda: seen.append((service.predictions(graph), service.get(path)["items"])))
    service.work()
    assert seen == [(quick, [])]
    assert {row["model"] for row in service.predictions(graph).values()} == {"sit+quick"}


def test_a_round_cancelled_while_publishing_changes_nothing(service, graph, before_the_flip):
    quick = service.predictions(graph)
    before_the_flip(
        lambda: service.call("POST", f"/rounds/{service.rounds(graph)[0]['id']}/cancel")
    )
    service.work()
    assert service.predictions(graph) == quick
    assert service.row_counts()["predictions"] == 90


def test_a_round_cancelled_at_its_last_step_leaves_no_rows(service, graph, after):
    path = f"/rounds/{service.rounds(graph)[0]['id']}/cancel"
    after(publishing, "write_pseudo_labels", lambda *_: service.call("POST", path))
    service.work()
    assert service.row_counts()["pseudo_labels"] == 0


def test_a_round_whose_labels_were_corrected_away_says_so(service, before_the_flip):
    graph = service.create(labelled=2, rounds=1, promote="always")
    before_the_flip(lambda: service.label(graph, n1="benign"))
    service.work()
    assert "fewer than two classes" in service.rounds(graph)[0]["reason"]
    assert list(service.predictions(graph)) == ["n0", "n1"]


def test_a_round_that_fails_changes_nothing_and_can_be_tried_again(service, graph, before_the_flip):
    quick = service.predictions(graph)
    before_the_flip(lambda: 1 / 0)
    service.work()
    assert service.predictions(graph) == quick
    assert service.rounds(graph)[0]["status"] == "failed"
    assert "ZeroDivisionError" in service.get(f"/graphs/{graph}")["error"]

    service.call("POST", f"/graphs/{graph}/rounds")
    assert service.get(f"/graphs/{graph}")["error"] is None
    service.work()
    assert service.rounds(graph)[1]["promoted"]


def test_a_round_taken_over_while_publishing_is_published_once(service, graph, before_the_flip):
    before_the_flip(lambda: (service.expire_leases(), service.step()))
    service.work()
    [round_] = service.rounds(graph)
    counts = service.row_counts()
    assert round_["status"] == "succeeded"
    assert (counts["predictions"], counts["prediction_sets"]) == (180, 2)  # With the quick model's.
    assert counts["pseudo_labels"] == sum(round_["pseudo_labels"].values())


def test_a_cancelled_round_stops_working(service, graph, after):
    lease, scored = service.claim(), []

    def cancel(*_):
        service.call("POST", f"/rounds/{service.rounds(graph)[0]['id']}/cancel")
        lease.hand_back()  # Stands in for the next heartbeat, which finds the lease gone.

    after(Sit, "pretrain", cancel)
    after(Sit, "fit", scored.append)
    service.runner.run(lease)
    assert (scored, service.rounds(graph)[0]["status"]) == ([], "cancelled")


def test_a_graph_deleted_in_mid_round_stays_deleted(service, graph, before_the_flip):
    before_the_flip(lambda: service.call("DELETE", f"/graphs/{graph}"))
    service.work()
    assert service.filled_tables() == {"changes", "shared_settings"}


@pytest.mark.parametrize("rounds", [0, 1])
def test_a_late_quick_model_does_not_replace_a_round_on_the_same_labels(service, rounds):
    graph = service.create(rounds=rounds)
    service.step()
    service.call("POST", f"/graphs/{graph}/rounds")
    service.label(graph, "n20")
    service.step(Lane.LIVE)
    late = service.claim(Lane.LIVE)
    assert late.job.kind == "quick"
    service.step()
    service.runner.run(late)
    assert service.get("/nodes/n50/prediction")["model"] == "sit+quick"


def test_a_round_does_not_replace_predictions_from_newer_labels(service, before_the_flip):
    graph = service.create(labelled=2, rounds=1)
    before_the_flip(lambda: (service.label(graph, "n2"), service.work_live()))
    service.step()
    service.step()
    assert "newer labels" in service.rounds(graph)[0]["reason"]
    state = service.get(f"/graphs/{graph}")
    assert (state["served_round"], state["outdated"]) == (None, False)
    service.work()
    assert service.rounds(graph)[1]["promoted"]


def test_without_rounds_labels_sent_during_one_still_count(service, before_the_flip):
    graph = service.create(labelled=2, rounds=0, promote="always")
    service.call("POST", f"/graphs/{graph}/rounds")
    before_the_flip(lambda: (service.label(graph, "n2"), service.work_live()))
    service.work()
    state = service.get(f"/graphs/{graph}")
    assert (state["served_round"], state["outdated"]) == (None, False)


def test_each_distinct_text_is_encoded_once_across_graphs_and_restarts(service, after):
    encoded = []
    after(TextEncoder, "encode", lambda _, texts: encoded.extend(texts))
    repeated = toy_upload(rounds=0)
    repeated["nodes"].append({"id": "copy", "text": repeated["nodes"][0]["text"]})
    for _ in range(2):
        service.call("POST", "/graphs", repeated)
        service.runner = Runner(service.settings)
        service.work()
    assert sorted(encoded) == sorted([*set(toy_graph()[0]), *CLASSES * 2])


@pytest.mark.usefixtures("restless")
def test_a_restarted_worker_continues_as_the_old_one_would_have(start_service, after):
    service, aligned = start_service(), []
    after(Sit, "pretrain", aligned.append)
    unbroken = service.create(rounds=2)
    service.work()
    interrupted = service.create(rounds=2)
    service.step()
    service.step()
    start_service().work()
    assert len(aligned) == 2
    expected = service.predictions(unbroken)
    for node, row in service.predictions(interrupted).items():
        assert row["probabilities"] == pytest.approx(expected[node]["probabilities"], abs=1e-3)


def test_weights_are_not_carried_to_another_language_model(start_service, tmp_path, after):
    service, aligned = start_service(), []
    graph = service.create(rounds=1)
    service.work()
    after(Sit, "pretrain", aligned.append)
    service.call("POST", f"/graphs/{graph}/rounds")
    start_service(language_model=save_language_model(tmp_path / "other", seed=1)).work()
    assert (len(aligned), service.rounds(graph)[1]["status"]) == (1, "succeeded")


@pytest.mark.parametrize(("setting", "served"), [("language_model", 90), ("text_encoder", 0)])
@pytest.mark.usefixtures("restless")
def test_a_model_that_cannot_be_loaded_says_what_to_do(start_service, tmp_path, setting, served):
    broken = start_service(**{setting: str(tmp_path / "missing")})
    graph = broken.create()
    broken.work()
    state = broken.get(f"/graphs/{graph}")
    assert (state["busy"], state["counts"]["predictions"]) == (False, served)
    assert "no such folder" in state["error"]
    assert f"Set SITGRAPH_{setting.upper()}" in state["error"]
    assert [round_["error"] for round_ in broken.rounds(graph)] == [state["error"]]

    mended = start_service()
    mended.call("POST", f"/graphs/{graph}/rounds")
    mended.work()
    assert mended.get(f"/graphs/{graph}")["error"] is None
    assert [r["status"] for r in mended.rounds(graph)] == ["failed", *["succeeded"] * 3]
    assert mended.get("/nodes/n50/prediction")["model"] == "sit+quick"


def test_a_new_graph_never_gets_a_deleted_ones_model(service):
    deleted = service.create(rounds=0)
    service.work()
    service.call("DELETE", f"/graphs/{deleted}")
    graph = service.create(size=150, rounds=0)
    service.work()
    assert len(service.predictions(graph)) == 150
