"""The metrics of the whole service, which every API process reads from the database alike."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import DatabaseAway
from sitgraph.app.health.service import readiness
from sitgraph.app.jobs import turns
from sitgraph.app.jobs.broker import Broker
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import PENDING, Delivery, Graph, Job, Kind, Lane, Question, Status, now


class ServiceMetrics(Collector):
    def __init__(self, database: Database, broker: Broker | None) -> None:
        self._database, self._broker = database, broker

    def collect(self) -> Iterator[GaugeMetricFamily]:
        ready = readiness(self._database, self._broker)
        up = {part: part not in ready.missing for part in ("database", "broker")}
        yield _by("up", "Whether it answers.", "part", up)
        if ready.workers is not None:
            yield _by("workers", "Workers that are present.", "lane", ready.workers)
            with suppress(DatabaseAway), self._database.read() as session:
                yield from _jobs(session)
                yield from _totals(session)


def _jobs(session: Session) -> Iterator[GaugeMetricFamily]:
    pending = session.execute(select(Job.lane, Job.status).where(Job.status.in_(PENDING)))
    counts = Counter(map(tuple, pending))
    for status in PENDING:
        by_lane = {lane: counts[lane, status] for lane in Lane}
        yield _by(f"jobs_{status}", f"Jobs that are {status}.", "lane", by_lane)

    oldest = select(Job.lane, func.min(Job.not_before)).where(turns.available()).group_by(Job.lane)
    waits = {lane: max(0, (now() - at).total_seconds()) for lane, at in session.execute(oldest)}
    waits = dict.fromkeys(Lane, 0) | waits
    yield _by("job_wait_seconds", "The age of the oldest job that lacks a worker.", "lane", waits)

    rounds = select(Job.status, func.count()).filter_by(kind=Kind.ROUND).group_by(Job.status)
    by_status = dict.fromkeys(Status, 0) | dict(session.execute(rounds).all())
    yield _by("rounds", "Rounds of the graphs that exist.", "status", by_status)


def _totals(session: Session) -> Iterator[GaugeMetricFamily]:
    waiting = select(func.count()).where(Delivery.due_at.is_not(None))
    for name, meaning, query in (
        ("graphs", "Graphs.", select(func.count(Graph.key))),
        ("graphs_failed", "Graphs whose latest job failed.", select(func.count(Question.error))),
        ("nodes", "Nodes in all graphs.", select(func.sum(Graph.node_count))),
        ("deliveries_waiting", "Webhook messages that are yet to be delivered.", waiting),
    ):
        yield GaugeMetricFamily(f"sitgraph_{name}", meaning, session.scalar(query) or 0)


def _by(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"sitgraph_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
