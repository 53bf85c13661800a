"""Writers side by side, as threads on one database."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import delete

from sitgraph.app.errors import DatabaseAway
from sitgraph.app.graphs import service as graphs
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.postgres import end_stalled_writers
from sitgraph.app.storage.schema import migrate
from sitgraph.app.tables import Lane, TextVector
from sitgraph.workers.leases import claim
from tests.deployment import wait_for


def at_once(count, work):
    barrier = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda number: (barrier.wait(), work(number))[1], range(count)))


def test_many_reviewers_lose_no_label_and_share_one_round(service):
    graph = service.create(rounds=1)
    service.work()
    replies = at_once(20, lambda n: service.label(graph, f"n{20 + n}", "n50"))
    assert len({reply["round"] for reply in replies}) == 1
    counts = service.row_counts()
    assert (counts["labels"], counts["label_events"]) == (9 + 21, 9 + 40)


def test_workers_that_claim_at_once_get_a_job_each(service):
    for _ in range(3):
        service.create(rounds=1)
    leases = at_once(8, lambda _: claim(service.database, Lane.TRAIN, 600))
    # A graph's round waits for its texts to be encoded.
    assert sorted((lease.job.question_key, lease.job.kind) for lease in leases if lease) == [
        (key, "quick") for key in (1, 2, 3)
    ]


def test_migrations_that_start_at_once_run_once(tmp_path, database_url, caplog):
    caplog.set_level("INFO", "sitgraph")
    databases = [Database(Settings(home=tmp_path, database_url=database_url)) for _ in range(4)]
    at_once(4, lambda number: migrate(databases[number]))
    assert caplog.messages.count("Migrated the database") == 1


def test_vectors_that_a_deletion_takes_from_under_another_graph_are_made_again(service):
    graph = service.create(rounds=0)
    service.work()
    before = service.predictions(graph)
    with service.database.write() as session:
        session.execute(delete(TextVector))
    service.runner.work.clear()
    service.label(graph, "n0")
    service.work()
    assert service.get(f"/graphs/{graph}")["error"] is None
    assert service.predictions(graph) == before


@pytest.mark.postgres
def test_a_worker_frozen_in_mid_transaction_holds_up_only_its_graph_and_is_cut_off(service):
    graph, other = service.create(), service.create()
    lease = claim(Database(service.settings, for_worker=True), Lane.TRAIN, 600)

    def freeze(pool):
        with lease.write():
            waiting = pool.submit(service.label, graph, "n20")
            wait_for(service.waits_for_a_lock, 20)
            service.label(other, "n20")
            assert service.get(f"/graphs/{graph}")["counts"]["labels"] == 9
            with service.database.read() as session:
                end_stalled_writers(session, lease_seconds=0)
            waiting.result(20)

    with ThreadPoolExecutor() as pool, pytest.raises(DatabaseAway):
        freeze(pool)
    assert service.get(f"/graphs/{graph}")["counts"]["labels"] == 10


@pytest.mark.postgres
def test_a_graph_that_is_locked_for_long_holds_up_neither_other_writers_nor_the_lane(service):
    locked, other = service.create(), service.create()
    with ThreadPoolExecutor(12) as pool:
        with service.database.write() as session:
            graphs.question_of(session, locked)
            waiting = [pool.submit(service.label, locked, f"n{n}") for n in range(12)]
            assert claim(service.database, Lane.TRAIN, 600).job.question_key == 2
            service.label(other, "n20")
        assert all(each.result()["round"] for each in waiting)


@pytest.mark.postgres
def test_bulk_loads_use_copy(service, monkeypatch):
    statements, copy = [], psycopg.Cursor.copy
    monkeypatch.setattr(
        psycopg.Cursor, "copy", lambda cursor, sql: statements.append(sql) or copy(cursor, sql)
    )
    service.create(rounds=0)
    service.work()
    assert {"nodes", "edges", "labels", "predictions"} <= {sql.split()[1] for sql in statements}
