"""Claiming a job, and keeping it. Every write of a worker goes through its lease."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.background import repeating
from sitgraph.app.errors import Locked
from sitgraph.app.jobs import service as jobs
from sitgraph.app.jobs import turns
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.postgres import limit_wait
from sitgraph.app.tables import Job, Kind, Lane, Question, Shard, Status, now

MAX_CRASHES = 3
TURN = timedelta(seconds=60)
_HEARTBEAT_SECONDS, _CLAIM_PATIENCE_SECONDS = 0.5, 1
# A job that has waited this long has no idle worker on its way.
_UNSERVED = timedelta(seconds=3)
_CRASHED = (
    f"The worker died {MAX_CRASHES} times during this job, most likely for lack of memory, or lost "
    "the database. Lower SITGRAPH_PREFIX_CACHE_BYTES or add memory, then request a round."
)
logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was cancelled, deleted with its graph, handed back, or taken over."""


class Lease:
    def __init__(self, database: Database, job: Job, duration: timedelta) -> None:
        self.database, self.job, self.duration = database, job, duration
        self._report: tuple[str, float, float | None] = ("loading", 0.0, None)
        self._lost = False
        # Other work may be done in here, so it is never called within a write.
        self.pause: Callable[[], None] = lambda: None

    @contextmanager
    def write(self) -> Iterator[tuple[Session, Job]]:
        """A transaction that happens only if the job is still ours, and renews the lease."""
        with self.database.write() as session:
            question = questions.lock(session, self.job.question_key)
            job = session.get(Job, self.job.key)
            if not question or not job or not self._holds(job):
                self._lost = True
                raise LeaseLost
            job.phase, job.progress, job.seconds_left = self._report
            yield session, job
            if job.lease_expires_at:
                job.lease_expires_at = now() + self.duration

    def _holds(self, job: Job) -> bool:
        # After a restore, the same attempt can come round again.
        same = (job.attempt, job.started_at) == (self.job.attempt, self.job.started_at)
        return same and job.status == Status.RUNNING and job.lease_expires_at is not None

    def report(self, phase: str, progress: float, seconds_left: float | None) -> None:
        """Note the progress for the next heartbeat. This is where cancelled work stops."""
        if self._lost:
            raise LeaseLost
        self._report = phase, progress, seconds_left
        self.pause()

    def hand_back(self) -> None:
        """Let the next worker resume at once, and without counting a crash."""
        with suppress(LeaseLost), self.write() as (session, job):
            _release(session, job)

    def give_way(self) -> None:
        """For work that resumes where it stopped: stop, if it has had its turn and others wait."""
        if now() - (self.job.started_at or now()) < TURN:
            return
        waiting = turns.in_turn(Lane(self.job.lane)).where(
            Job.question_key != self.job.question_key,
            Job.kind != Kind.SHARD,
            Job.not_before <= now() - _UNSERVED,
        )
        with self.write() as (session, job):
            if not session.scalar(waiting.limit(1)):
                return
            session.get_one(Question, job.question_key).last_turn_at = job.not_before = now()
            _release(session, job)
        raise LeaseLost

    def heartbeat(self) -> AbstractContextManager[None]:
        def beat() -> None:
            with suppress(LeaseLost), self.write():
                pass

        return repeating("The heartbeat", beat, _HEARTBEAT_SECONDS, at_once=False)


def _release(session: Session, job: Job) -> None:
    job.lease_expires_at = job.phase = job.seconds_left = None
    jobs.drop_shards(session, job)
    session.info["queued"] = True


def claim(
    database: Database,
    lane: Lane,
    lease_seconds: float,
    declined: Collection[int] = (),
    *,
    brief: bool = False,
) -> Lease | None:
    """Take the lane's next job, but no shard of the jobs that this worker has `declined`."""
    query, duration = turns.in_turn(lane).limit(1), timedelta(seconds=lease_seconds)
    if brief:
        query = query.where(turns.is_brief())
    if declined:
        query = query.where(Job.key.not_in(select(Shard.key).where(Shard.parent_key.in_(declined))))
    while True:
        # An idle worker asks many times a second, and should take no lock to do so.
        with database.read() as session:
            if (seen := session.scalar(query)) is None:
                return None
        try:
            with database.write() as session:
                limit_wait(session, _CLAIM_PATIENCE_SECONDS)
                question = questions.lock(session, seen.question_key)
                job = session.scalar(query.where(Job.key == seen.key))
                if question and job and _start(session, question, job, duration):
                    return Lease(database, job, duration)
        except Locked:
            # One graph's long write must not hold up the lane.
            query = query.where(Job.question_key != seen.question_key)


def _start(session: Session, question: Question, job: Job, duration: timedelta) -> bool:
    if job.lease_expires_at is not None:
        job.crashes += 1
        logger.warning("Job lost its worker", extra={"job_id": job.key, "crashes": job.crashes})
    if job.status == Status.RUNNING:
        jobs.drop_shards(session, job)
    if job.crashes >= MAX_CRASHES:
        jobs.finish(session, job, Status.FAILED, _CRASHED)
        return False
    job.status, job.attempt = Status.RUNNING, job.attempt + 1
    job.started_at, job.lease_expires_at = now(), now() + duration
    job.phase, job.progress, job.seconds_left = "loading", 0.0, None
    if job.lane == Lane.TRAIN and job.kind != Kind.QUERY:
        question.last_turn_at = now()
    return True
