from datetime import timedelta

import pytest
from sqlalchemy import select

from sitgraph.app.errors import DatabaseAway
from sitgraph.app.graphs.service import question_of
from sitgraph.app.jobs import queries, turns
from sitgraph.app.tables import Job, Lane, now
from sitgraph.workers import publishing, text_vectors
from sitgraph.workers.runner import Runner


def ask(service, graph, lane):
    with service.database.write() as session:
        queries.ask(session, question_of(session, graph), lane, {})


def test_queries_starve_no_other_job(service, monkeypatch):
    graph = service.create(rounds=1)
    service.step()
    for lane in (*Lane, Lane.TRAIN):
        ask(service, graph, lane)
    assert [service.claim(lane).job.kind for lane in Lane] == ["query", "queue"]
    monkeypatch.setattr(turns, "now", lambda: now() + timedelta(minutes=6))
    assert service.claim().job.kind == "round"


def test_labels_that_come_during_encoding_leave_the_refit_to_the_live_lane(service, after):
    graph = service.create(rounds=1)
    after(text_vectors, "encode_shard", lambda *_: service.label(graph, "n20"))
    service.step()
    service.label(graph, "n21")
    service.work_live()
    assert service.get(f"/graphs/{graph}")["outdated"] is False


def test_a_worker_that_is_set_to_keep_fewer_rounds_follows_the_api(service):
    service.runner = Runner(service.settings.model_copy(update={"kept_rounds": 1}))
    graph = service.create(rounds=1)
    service.work()
    service.label(graph, "n20")
    service.work()
    assert [round_["kept"] for round_ in service.rounds(graph)] == [True, True]


@pytest.mark.parametrize(("outages", "status"), [(4, "succeeded"), (100, "failed")])
def test_losing_the_database_is_no_crash_unless_it_happens_every_time(
    service, after, outages, status
):
    left = iter(range(outages))

    def cut_off(*_):
        if next(left, None) is not None:
            raise DatabaseAway

    service.create(size=30, rounds=1)
    service.step()
    after(publishing, "write_pseudo_labels", cut_off)
    while service.step():
        service.expire_leases()
    with service.database.read() as session:
        job = session.scalar(select(Job).filter_by(kind="round"))
    assert (job.status, job.crashes) == (status, 0 if status == "succeeded" else 3)
