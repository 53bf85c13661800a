"""Helpers are runners of their own, stepped while the job's owner is between two shards."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from sitgraph.app.tables import Job, now
from sitgraph.workers import leases, scoring, text_vectors
from sitgraph_core.backbones.registry import BUILT_IN
from sitgraph_core.text_encoder import TextEncoder
from tests.toy import CLASSES, save_language_model, toy_graph


@pytest.fixture
def start(start_service):
    return lambda **settings: start_service(shard_size=4, **settings)


@pytest.fixture
def meanwhile(after):
    """Run `action` once, after the first call of `owner.name`."""

    def patch(owner, name, action):
        actions = [action]
        after(owner, name, lambda *_: actions and actions.pop()())

    return patch


def helped(helper, count):
    """How many shards it has finished, of at most `count`."""
    for _ in range(count):
        helper.step()
    with helper.database.read() as session:
        return session.query(Job).filter_by(kind="shard", status="succeeded").count()


def assert_same(service, graph, other):
    expected = service.predictions(other)
    for node, row in service.predictions(graph).items():
        assert row["probabilities"] == pytest.approx(expected[node]["probabilities"], abs=2e-3)
        assert row["sit_confidence"] == pytest.approx(expected[node]["sit_confidence"], abs=1e-2)


def test_two_workers_encode_each_text_once_and_as_one_does(start, meanwhile, after):
    service, helper, encoded, done = start(), start(text_encoder_tokens=8), [], []
    graph = service.create(rounds=0)
    service.work()
    alone = service.predictions(graph)
    service.call("DELETE", f"/graphs/{graph}")

    after(TextEncoder, "encode", lambda _, texts: encoded.extend(texts))
    meanwhile(text_vectors, "encode_shard", lambda: done.append(helped(helper, 10)))
    graph = service.create(rounds=0)
    service.work()
    assert (done, sorted(encoded)) == ([10], sorted([*set(toy_graph()[0]), *CLASSES]))
    assert service.predictions(graph) == alone
    assert "shards" not in service.filled_tables()


@pytest.mark.postgres
@pytest.mark.parametrize("backbone", BUILT_IN)
def test_two_workers_score_as_one_does_even_if_labels_come_meanwhile(start, meanwhile, backbone):
    service, helper, done = start(), start(), []
    config = {"rounds": 1, "backbone": backbone, "blend": False, "promote": "always"}
    alone = service.create(**config)
    service.work()
    graph = service.create(**config)
    service.step()

    def label_and_help():
        body = {"labels": [{"node": "n0", "label": "spam"}], "new_classes": ["spam"]}
        waiting = service.call("POST", f"/graphs/{graph}/labels", body)["round"]
        service.call("POST", f"/rounds/{waiting}/cancel")
        done.append(helped(helper, 12))
        service.label(graph, "n0")

    meanwhile(scoring, "_score", label_and_help)
    service.step()
    assert done == [12]
    expected = service.predictions(alone)
    for node, row in service.predictions(graph).items():
        wanted = expected[node]["probabilities"] | {"spam": 0}
        assert row["probabilities"] == pytest.approx(wanted, abs=2e-3)
    assert not {"shards", "scorings"} & service.filled_tables()


def test_pairs_are_scored_in_shards_too(start, meanwhile):
    service, helper, done = start(), start(), []
    config = {"size": 30, "task": "link", "rounds": 1, "drawn_pairs": 16, "pool_size": 80}
    alone = service.create(**config)
    service.work()
    meanwhile(scoring, "_score", lambda: done.append(helped(helper, 12)))
    graph = service.create(**config)
    service.work()
    first, second = (
        service.get(f"/rounds/{service.rounds(each)[0]['id']}/pseudo-labels")["items"]
        for each in (alone, graph)
    )
    assert done == [12]
    assert first
    assert second == [
        row | {"sit_confidence": pytest.approx(row["sit_confidence"], abs=1e-2)} for row in first
    ]


@pytest.mark.parametrize("fault", ["other model", "no model", "shorter texts", "dies", "fails"])
def test_a_helper_that_cannot_help_changes_nothing(start, meanwhile, tmp_path, monkeypatch, fault):
    settings = {
        "other model": lambda: {"language_model": save_language_model(tmp_path / "other", seed=1)},
        "no model": lambda: {"language_model": str(tmp_path / "absent")},
        "shorter texts": lambda: {"prefix_cache_bytes": 20_000},
    }
    service, helper, done = start(), start(**settings.get(fault, dict)()), []
    alone = service.create(rounds=1, blend=False, promote="always")
    service.work()
    if fault == "fails":
        monkeypatch.setattr(scoring.Helper, "score", lambda *_: 1 / 0)

    def try_to_help():
        helper.claim() if fault == "dies" else helper.step()
        done.append((helped(helper, 0), helper.claim() is None))

    meanwhile(scoring, "_score", try_to_help)
    graph = service.create(rounds=1, blend=False, promote="always")
    service.work()
    assert done == [(0, fault in settings)]
    assert service.get(f"/graphs/{graph}")["error"] is None
    assert_same(service, graph, alone)


def test_cancelling_a_round_stops_its_helpers(start, meanwhile):
    service, taken = start(), []
    graph = service.create(rounds=1)
    service.step()

    def cancel():
        taken.append(service.claim())
        service.call("POST", f"/rounds/{service.rounds(graph)[0]['id']}/cancel")

    meanwhile(scoring, "_score", cancel)
    service.step()
    with pytest.raises(leases.LeaseLost), taken[0].write():
        pass
    assert not {"shards", "scorings"} & service.filled_tables()


def test_a_long_encoding_gives_way_to_another_graph_and_then_resumes(start, after, monkeypatch):
    service, encoded = start(), []
    monkeypatch.setattr(leases, "TURN", timedelta(0))
    after(TextEncoder, "encode", lambda _, texts: encoded.extend(texts))
    large = service.create(rounds=0)
    nodes = [{"id": name, "text": name, "label": name} for name in ("first", "second")]
    small = service.call("POST", "/graphs", {"name": "g", "nodes": nodes, "config": {"rounds": 0}})[
        "id"
    ]
    lease = service.claim()
    with service.database.write() as session:
        session.execute(update(Job).values(not_before=now() - timedelta(minutes=1)))
    service.runner.run(lease)
    service.step()
    counts = [service.get(f"/graphs/{each}")["counts"]["predictions"] for each in (large, small)]
    assert counts == [0, 2]
    service.work()
    assert len(service.predictions(large)) == 90
    assert sorted(text for text in encoded if text in toy_graph()[0]) == sorted(set(toy_graph()[0]))


@pytest.mark.usefixtures("restless")
def test_graphs_take_turns_however_many_rounds_each_asks_for(service):
    for rounds in (4, 2, 1):
        service.create(rounds=rounds)
    turns = []
    while lease := service.step():
        turns.append(lease.job.question_key)
    assert turns == [1, 2, 3, 1, 2, 3, 1, 2, 1, 1]


def test_a_helper_takes_the_shards_of_two_graphs_in_turn(start, meanwhile):
    service, second, taken = start(), start(), []
    service.create(rounds=0)
    service.create(size=120, rounds=0)

    def start_the_other():
        meanwhile(
            text_vectors, "encode_shard", lambda: taken.extend(service.claim() for _ in range(4))
        )
        second.step()

    meanwhile(text_vectors, "encode_shard", start_the_other)
    service.step()
    assert [lease.job.question_key for lease in taken] == [1, 2, 1, 2]
