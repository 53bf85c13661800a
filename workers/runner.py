"""Running one claimed job to its end, whatever goes wrong."""

import gc
import logging
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import torch

from sitgraph.app import logs
from sitgraph.app.errors import DatabaseAway, DiskFull
from sitgraph.app.jobs import service as jobs
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import ERRANDS, Kind, Lane, Status
from sitgraph.workers.leases import Lease, LeaseLost, claim
from sitgraph.workers.retention import delete_leftovers
from sitgraph.workers.work import Work
from sitgraph_core.batching import halved
from sitgraph_core.errors import ModelError, is_out_of_memory

MAX_HALVINGS = 6
_MAX_OUTAGES, _RETRY_SECONDS = 10, 0.2
_PAUSE_SECONDS = 0.02
_OUT_OF_MEMORY = (
    f"The worker ran out of memory, even with batches {2**MAX_HALVINGS} times smaller. Lower "
    "SITGRAPH_PREFIX_CACHE_BYTES or add memory, then request a round."
)
logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, settings: Settings) -> None:
        self.work = Work(settings)
        # By question, and by job.
        self._halvings, self._outages = Counter[int](), Counter[int]()
        self._working, self._next_pause = threading.RLock(), 0.0

    def run(self, lease: Lease) -> None:
        """Raises if not even a failure can be stored. The job then resumes after its lease."""
        with self._working:
            self.work.forget_erased(lease.database)
            if lease.job.lane == Lane.LIVE and lease.job.kind in (Kind.QUEUE, Kind.QUICK):
                lease.pause = partial(self._let_brief_job_through, lease)
            self._run(lease)

    def forget_erased(self, database: Database) -> None:
        """For an idle worker. A busy one forgets before its next job."""
        if self._working.acquire(blocking=False):
            try:
                self.work.forget_erased(database)
            finally:
                self._working.release()

    def _let_brief_job_through(self, paused: Lease) -> None:
        """A large graph's queue takes seconds, which a new post must not wait for."""
        if (started := time.monotonic()) < self._next_pause:
            return
        if lease := claim(paused.database, Lane.LIVE, paused.duration.total_seconds(), brief=True):
            self._run(lease)
        # The paused job keeps half of the time.
        self._next_pause = time.monotonic() + max(_PAUSE_SECONDS, time.monotonic() - started)

    def _run(self, lease: Lease) -> None:
        job, started = lease.job, time.monotonic()
        with logs.about(job_id=job.key, kind=job.kind, attempt=job.attempt):
            logger.info("Job started")
            with suppress(LeaseLost), lease.heartbeat():
                try:
                    self._run_within_memory(lease)
                except LeaseLost:
                    raise
                except DatabaseAway:
                    self._outlast_outage(lease)
                except Exception as error:
                    with lease.write() as (session, job):
                        logger.exception("Job failed")
                        jobs.finish(session, job, Status.FAILED, _explain(error))
            logger.info("Job ended", extra={"seconds": round(time.monotonic() - started, 3)})
            if job.kind not in (*ERRANDS, Kind.ARRIVALS):
                delete_leftovers(lease.database, job.question_key)

    def _outlast_outage(self, lease: Lease) -> None:
        """It is no crash, unless it comes so often that the job itself may be the cause."""
        logger.warning("Job lost the database", exc_info=True)
        self._outages[lease.job.key] += 1
        while self._outages[lease.job.key] <= _MAX_OUTAGES:
            with suppress(DatabaseAway):
                lease.hand_back()
                return
            time.sleep(_RETRY_SECONDS)

    def _run_within_memory(self, lease: Lease) -> None:
        # Where the kernel kills a process for its memory, a crash is all that there is to see.
        first = halvings = max(self._halvings[lease.job.question_key], lease.job.crashes)
        while True:
            try:
                with halved(halvings):
                    self.work.do(lease)
                break
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
            # Out here, the traceback no longer holds the tensors.
            self.work.clear()
            with lease.write() as (session, job):
                jobs.drop_shards(session, job)
            gc.collect()
            torch.cuda.empty_cache()
            if (halvings := halvings + 1) > MAX_HALVINGS:
                raise ModelError(_OUT_OF_MEMORY)
            logger.warning("Out of memory: halving the batch", extra={"halvings": halvings})
        if halvings > first:
            self._halvings[lease.job.question_key] = halvings


def _explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, DiskFull):
        return "The disk is full. Nothing was changed. Free some space, then request a round."
    return (
        f"The job failed with {type(error).__name__}; the worker's log has the cause. "
        "Nothing was changed. Request a round to try again."
    )
