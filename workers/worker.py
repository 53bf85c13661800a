"""A lane's worker: it says that it is there, runs jobs in their turn, and stops in good order."""

import logging
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta

from sqlalchemy import delete, select

from sitgraph.app import tables
from sitgraph.app.background import Persistence, repeating
from sitgraph.app.jobs import turns
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Job, Lane, now
from sitgraph.workers.leases import Lease, claim
from sitgraph.workers.runner import Runner

# Longer than a round's wait for a pause in the labels.
_SOON = timedelta(seconds=1)
_STEP_SECONDS, _BACK_OFF_SECONDS = 0.05, 0.5
logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, lane: Lane) -> None:
        self.lane, self.database = lane, Database(settings, for_worker=True)
        self._id, self._lease_seconds = secrets.token_hex(8), settings.lease_seconds
        self._runner, self._persistence = Runner(settings), Persistence("Working")
        self._lease: Lease | None = None
        # `stop` takes these for good.
        self._claiming, self._announcing = threading.Lock(), threading.Lock()

    def present(self, can_hear: Callable[[], bool]) -> AbstractContextManager[None]:
        """A worker that cannot hear of jobs does not count as one."""

        def announce() -> None:
            until = now() + timedelta(seconds=self._lease_seconds)
            row = tables.Worker(
                id=self._id, lane=self.lane, host=socket.gethostname(), expires_at=until
            )
            if can_hear():
                with self._announcing, self.database.write() as session:
                    session.merge(row)
            self._runner.forget_erased(self.database)

        return repeating("Announcing the worker", announce, self._lease_seconds / 4)

    def drain(self) -> None:
        """Run jobs until none is left."""
        with self._persistence.attempt():
            while (seconds := self._until_next()) is not None:
                # In steps, so that a job which comes meanwhile need not wait for this one.
                time.sleep(min(seconds, _STEP_SECONDS))
                with self._claiming:
                    declined = self._runner.work.declined
                    self._lease = claim(self.database, self.lane, self._lease_seconds, declined)
                if self._lease:
                    self._runner.run(self._lease)
                elif not seconds:
                    break
        if self._persistence.failing:
            time.sleep(_BACK_OFF_SECONDS)

    def _until_next(self) -> float | None:
        """The seconds until a job may start, if one may soon."""
        query = select(Job.not_before).where(Job.lane == self.lane, turns.available())
        with self.database.read() as session:
            due = session.scalar(query.order_by(Job.not_before).limit(1))
        if due is None or due > now() + _SOON:
            return None
        return max(0.0, (due - now()).total_seconds())

    def stop(self) -> None:
        """Hand back the job in hand and take no other. The process must then exit."""
        self._claiming.acquire()
        if self._lease:
            self._lease.hand_back()
        self._announcing.acquire()
        with self.database.write() as session:
            session.execute(delete(tables.Worker).filter_by(id=self._id))
        logger.info("Worker stopped")
