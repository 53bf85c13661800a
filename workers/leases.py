"""Claiming a job, and keeping it. Every write of a worker goes through its lease."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import exists, or_, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, aliased

from sitgraph.app.database import Database
from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import PENDING, Job, Kind, Lane, Status, now

MAX_CRASHES = 3
_HEARTBEAT_SECONDS = 0.5
logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was cancelled, deleted with its graph, or taken over by another worker."""


class Lease:
    def __init__(self, database: Database, job: Job, duration: timedelta) -> None:
        self.database, self.job, self._duration = database, job, duration
        self._report: tuple[str, float, float | None] = ("loading", 0.0, None)
        self._lost = False

    @contextmanager
    def write(self) -> Iterator[tuple[Session, Job]]:
        """A transaction that happens only if the job is still ours, and renews the lease."""
        with self.database.write() as session:
            job = session.get(Job, self.job.key)
            ours = job and job.attempt == self.job.attempt and job.lease_expires_at
            if not job or not ours or job.status != Status.RUNNING:
                self._lost = True
                raise LeaseLost
            job.lease_expires_at = now() + self._duration
            job.phase, job.progress, job.seconds_left = self._report
            yield session, job

    def report(self, phase: str, progress: float, seconds_left: float | None) -> None:
        """Note the progress for the next heartbeat. This is where cancelled work stops."""
        if self._lost:
            raise LeaseLost
        self._report = phase, progress, seconds_left

    def hand_back(self) -> None:
        """Let the next worker resume at once, and without counting a crash."""
        with suppress(LeaseLost), self.write() as (_, job):
            job.lease_expires_at = job.phase = job.seconds_left = None

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._beat, args=(done,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            try:
                with self.write():
                    pass
            except LeaseLost:
                return
            except OperationalError as error:
                logger.warning("Job %s missed a heartbeat: %s", self.job.key, error.orig)


def claim(database: Database, lane: Lane, lease_seconds: float) -> Lease | None:
    """Take the lane's next job: one that waits, or one whose worker is gone."""
    # An idle worker asks many times a second, and should not take the write lock to do so.
    with database.read() as session:
        if _next_job(session, lane) is None:
            return None
    duration = timedelta(seconds=lease_seconds)
    with database.write() as session:
        while job := _next_job(session, lane):
            job.crashes += job.lease_expires_at is not None
            if job.crashes < MAX_CRASHES:
                job.status, job.attempt = Status.RUNNING, job.attempt + 1
                job.started_at, job.lease_expires_at = now(), now() + duration
                job.phase, job.progress, job.seconds_left = "loading", 0.0, None
                return Lease(database, job, duration)
            error = (
                f"The worker died {MAX_CRASHES} times during this job, most likely for lack of "
                "memory. Lower SITGRAPH_PREFIX_CACHE_BYTES or add memory, then request a round."
            )
            jobs.finish(session, job, Status.FAILED, error)
    return None


def _next_job(session: Session, lane: Lane) -> Job | None:
    other = aliased(Job)
    behind_its_kind = exists().where(
        other.question_key == Job.question_key,
        other.kind == Job.kind,
        other.kind != Kind.QUERY,
        other.status == Status.RUNNING,
    )
    ready = (Job.status == Status.QUEUED) & (Job.not_before <= now()) & ~behind_its_kind
    abandoned = (Job.status == Status.RUNNING) & or_(
        Job.lease_expires_at.is_(None), Job.lease_expires_at < now()
    )
    query = select(Job).where(Job.status.in_(PENDING), Job.lane == lane, ready | abandoned)
    # Queries and first predictions go ahead of rounds.
    return session.scalar(query.order_by(Job.kind == Kind.ROUND, Job.key).limit(1))
