import gc
import hashlib
import os
import subprocess
from datetime import timedelta

import pytest
from sqlalchemy import select

from sitgraph.app import housekeeping
from sitgraph.app.tables import PredictionSet, Table, now
from sitgraph.workers import local_scorer, publishing
from sitgraph.workers.encoding import EncodedGraph
from sitgraph_core.language.prefix_cache import CachedReader
from tests.toy import toy_upload

SECRETS = ["secret-id", "xylophone quarrel", "first wording", "secret-place", "secret-person"]


@pytest.fixture
def service(start_service, hosts):
    return start_service(webhook_networks="127.0.0.1")


@pytest.fixture
def graph(service):
    """A post by one person, which has been edited, labelled, announced and learned from."""
    upload = toy_upload(size=300, labelled=18, rounds=1, promote="always")
    upload["nodes"].insert(
        5,
        {
            "id": "secret-id",
            "text": "first wording",
            "metadata": {"место": "secret-place", "user_number": 2**70},
            "created_at": "2020-01-01T00:00:00Z",
            "groups": {"author": "secret-person"},
        },
    )
    upload["nodes"][9]["groups"] = {"thread": "secret-id"}
    upload["edges"].append({"source": "n1", "target": "secret-id"})
    graph = service.call("POST", "/graphs", upload)["id"]
    hook = {"url": "http://127.0.0.1/", "thresholds": {"benign": 0.99}}
    service.call("POST", f"/graphs/{graph}/webhooks", hook)
    service.upsert(graph, {"id": "secret-id", "text": "xylophone quarrel " * 500})
    service.label(graph, **{"secret-id": "benign"})
    service.work()
    return graph


def traces(service):
    """What can still be found in any table, or in the bytes of the home folder."""
    with service.database.read() as session:
        rows = repr(
            [session.execute(select(table)).all() for table in Table.metadata.sorted_tables]
        )
    files = [path for path in service.settings.home.rglob("*") if path.is_file()]
    # In a child, since closing a file would drop the locks that SQLite holds on it.
    stored = (
        rows.encode()
        + subprocess.run(["cat", os.devnull, *files], capture_output=True, check=True).stdout
    )
    text_hash = hashlib.sha256(b"xylophone quarrel " * 500).digest()
    found = [secret for secret in SECRETS if secret.encode() in stored]
    return found + ["vector"] * (text_hash in stored or repr(text_hash)[2:-1] in rows)


def erase(service, graph, **body):
    return service.call(
        "POST", f"/graphs/{graph}/erasures", body, headers={"Idempotency-Key": str(len(str(body)))}
    )


@pytest.mark.parametrize(
    "body",
    [
        {"nodes": ["secret-id", "never here"]},
        {"people": ["secret-person"]},
        {"metadata": {"Место": "secret-place", "User Number": 2**70}},
        {"before": "2021-01-01T00:00:00Z"},
    ],
    ids=lambda body: next(iter(body)),
)
def test_erasure_leaves_no_trace_and_learning_starts_afresh(service, graph, body):
    assert traces(service) == [*SECRETS, "vector"]
    [old] = service.rounds(graph)
    reply = erase(service, graph, **body)
    assert (reply["nodes"], traces(service)) == (1, [])
    assert not {"pretrainings", "pseudo_labels", "reviews"} & service.filled_tables()
    counts = service.get(f"/graphs/{graph}")["counts"]
    assert [counts[name] for name in ("nodes", "edges", "labels", "predictions")] == [
        300,
        900,
        18,
        300,
    ]
    service.work()
    assert service.get(f"/graphs/{graph}")["served_round"] == reply["round"]
    service.call("POST", f"/rounds/{old['id']}/promote")
    service.upsert(graph, {"id": "new", "text": "garden"})
    service.work()
    assert (len(service.predictions(graph)), traces(service)) == (301, [])


def test_what_is_learned_afterwards_is_what_a_graph_that_never_had_it_learns(service, graph):
    erase(service, graph, nodes=["secret-id"])
    never = service.create(size=300, labelled=18, rounds=0)
    service.work()
    service.call("PUT", f"/graphs/{graph}/pin", {"predictions": "quick"})
    assert service.predictions(graph) == service.predictions(never)


def test_deleting_the_graph_does_the_same(service, graph):
    other = service.create(rounds=0)
    service.call("DELETE", f"/graphs/{graph}")
    assert traces(service) == []
    service.work()
    assert len(service.predictions(other)) == 90


def test_an_erasure_reaches_what_was_only_deleted_before(service, graph):
    service.call("POST", f"/graphs/{graph}/deletions", {"nodes": ["secret-id"]})
    service.work()
    assert erase(service, graph, nodes=["secret-id"])["round"]
    assert traces(service) == []
    assert "Nothing matched" in erase(service, graph, nodes=["secret-id", "n/a"])["reason"]


def test_a_running_round_does_not_bring_it_back(service, graph, after):
    pending = [["secret-id"]]
    after(
        publishing, "write_set", lambda *_: pending and erase(service, graph, nodes=pending.pop())
    )
    service.call("POST", f"/graphs/{graph}/rounds")
    service.work()
    assert [each["status"] for each in service.rounds(graph)] == [
        "succeeded",
        "cancelled",
        "succeeded",
    ]
    assert (len(service.predictions(graph)), traces(service)) == (300, [])


@pytest.mark.parametrize(
    ("route", "body"), [("erasures", {"nodes": ["n40"]}), ("classes", {"retire": ["benign"]})]
)
def test_a_running_query_stores_nothing_that_it_read_before(service, graph, after, route, body):
    def interrupt(*_):
        service.call("POST", f"/graphs/{graph}/{route}", body)

    erase(service, graph, nodes=["secret-id"])
    service.work_live()
    after(local_scorer, "build_views", interrupt)
    with service.working(lambda: service.step("live") if service.row_counts()["queries"] else None):
        assert service.client.post(f"/graphs/{graph}/score", json={"text": "a"}).status_code == 503
    with service.database.read() as session:
        assert not any(
            session.scalars(
                select(PredictionSet.local_model).where(PredictionSet.round_id.is_not(None))
            )
        )


@pytest.mark.parametrize("whole", [False, True])
def test_an_idle_worker_lets_go_of_it(service, graph, whole):
    def held():
        gc.collect()
        kinds = (EncodedGraph, CachedReader)
        return {id(each) for each in gc.get_objects() if type(each) in kinds}

    service.runner.forget_erased(service.database)
    before = held()
    service.call("DELETE", f"/graphs/{graph}") if whole else erase(
        service, graph, nodes=["secret-id"]
    )
    service.runner.forget_erased(service.database)
    assert len(before - held()) == 2


def test_a_person_goes_with_their_engagements_but_not_with_what_they_engaged_with(service, graph):
    engagements = [{"user": user, "node": "n7"} for user in ("secret-person", "other")]
    service.upsert(
        graph,
        {"id": "m", "text": "", "metadata": {"author": "secret-person"}},
        engagements=engagements,
    )
    reply = erase(service, graph, people=["secret-person"])
    assert (reply["nodes"], reply["engagements"], traces(service)) == (2, 1, [])
    assert service.get(f"/graphs/{graph}/nodes", id="n7")["items"][0]["groups"] == {
        "engagement": ["other"]
    }


def test_a_retention_period_erases_by_itself_once_a_day(service, graph, monkeypatch):
    assert service.call("PATCH", f"/graphs/{graph}", {"retention_days": 30})["retention_days"] == 30
    housekeeping.tidy(service.database)
    assert traces(service) == []
    service.upsert(graph, {"id": "old", "text": "", "created_at": "2020-01-01T00:00:00Z"})
    housekeeping.tidy(service.database)
    assert service.get(f"/graphs/{graph}")["counts"]["nodes"] == 301

    service.work()
    service.call("PUT", f"/graphs/{graph}/pin")
    later = now() + timedelta(days=31)
    monkeypatch.setattr("sitgraph.app.erasure.service.now", lambda: later)
    housekeeping.tidy(service.database)
    service.work()
    state = service.get(f"/graphs/{graph}")
    assert (set(state["counts"].values()), state["busy"], state["error"]) == ({0}, False, None)
    service.upsert(graph, *toy_upload(size=30)["nodes"])
    service.work()
    assert len(service.predictions(graph)) == 30


@pytest.mark.sqlite
def test_a_long_read_only_puts_the_purge_off(service, graph, monkeypatch):
    monkeypatch.setattr("sitgraph.app.storage.sqlite._READER_PATIENCE_SECONDS", 0)
    with service.database.read() as session:
        session.execute(select(Table.metadata.tables["nodes"])).first()
        erase(service, graph, nodes=["secret-id"])
        assert traces(service)
    housekeeping.tidy(service.database)
    assert traces(service) == []


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({}, "Say what"),
        ({"metadata": {"user": "u"}}, "no node has 'user'"),
        ({"people": ["ana"]}, "no node has an `author`"),
    ],
)
def test_an_erasure_that_cannot_work_says_so(start_service, body, expected):
    service = start_service()
    assert expected in service.refusal(422, "POST", f"/graphs/{service.create()}/erasures", body)


def test_a_preview_counts_what_the_erasure_then_removes(service):
    posts = [
        {"id": "a", "text": "x", "groups": {"author": "ana", "mention": "ana"}},
        {"id": "b", "text": "y", "groups": {"author": "bo", "mention": "ana"}},
        {"id": "c", "text": "z"},
    ]
    graph = service.call("POST", "/graphs", {"name": "g", "nodes": posts})["id"]
    path, body = f"/graphs/{graph}/erasures", {"people": ["ana"], "nodes": ["c", "absent"]}
    before = service.row_counts()
    preview = service.call("POST", f"{path}/preview", body)
    assert service.row_counts() == before
    assert preview == {"nodes": 2, "engagements": 1}
    assert preview.items() <= service.call("POST", path, body).items()
