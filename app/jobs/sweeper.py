"""Seeing that no job is left lying. Every process does, so that none is needed for it."""

from contextlib import AbstractContextManager

from sqlalchemy import func, select

from sitgraph.app.background import repeating
from sitgraph.app.jobs import presence, turns
from sitgraph.app.jobs.broker import Broker
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.postgres import end_stalled_writers
from sitgraph.app.tables import Job

# How soon a lost message is made up for. A new job wakes the sweeper at once.
_SWEEP_SECONDS = 1.0


def sweeping(
    database: Database, broker: Broker | None, lease_seconds: float
) -> AbstractContextManager[None]:
    def sweep() -> None:
        try:
            if broker:
                _ring_for_available_jobs(database, broker)
        finally:
            with database.read() as session:
                end_stalled_writers(session, lease_seconds)

    return repeating("Sweeping", sweep, _SWEEP_SECONDS, database.work_queued if broker else None)


def _ring_for_available_jobs(database: Database, broker: Broker) -> None:
    """A message should wait for each, up to one for each worker."""
    with database.read() as session:
        query = select(Job.lane, func.count()).where(turns.available()).group_by(Job.lane)
        available, workers = session.execute(query).all(), presence.counts(session)
    for lane, count in available:
        for _ in range(min(count, workers[lane]) - broker.unheard(lane)):
            broker.ring(lane)
