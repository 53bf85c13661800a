"""Sharing a job's work with whichever workers are idle.

The job's own worker takes shards from the front and helpers from the back. It never depends on
them: it does any shard itself that a helper declines, fails or is slow with.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.jobs import service as jobs
from sitgraph.app.jobs import turns
from sitgraph.app.tables import Job, Kind, Lane, Shard, Status
from sitgraph.workers.leases import Lease
from sitgraph_core.progress import Progress

Request = dict[str, Any]
_POLL_SECONDS = 0.05


class Declined(Exception):
    """This worker's models, or the graph as it is now, would not give what the owner gets."""


def share_out(
    lease: Lease,
    requests: Sequence[Request],
    work: Callable[[Request], Any],
    progress: Progress,
    phase: str,
) -> list[Any]:
    """The result of each request. `work` does one here, and reports to `progress` as helpers do."""
    if len(requests) == 1 or lease.job.lane != Lane.TRAIN:
        return list(map(work, requests))
    positions, results = _post(lease, requests), dict[int, Any]()
    patient_until = 0.0
    while len(results) < len(requests):
        with lease.write() as (session, job):
            replies = _collect(session, job)
            free = _withdraw(session, job, turns.unheld() | (Job.status == Status.FAILED))
            is_impatient = free is None and time.monotonic() > patient_until
            own = _withdraw(session, job, Job.status == Status.RUNNING) if is_impatient else free
        for key, reply in replies.items():
            results[positions[key]] = reply["result"]
            progress.advance(phase, reply["work"])
        if own is not None:
            started = time.monotonic()
            results[positions[own]] = work(requests[positions[own]])
            if not is_impatient:
                # Waiting for a helper pays for as long as doing a shard takes.
                patient_until = 2 * time.monotonic() - started
        elif not replies:
            time.sleep(_POLL_SECONDS)
    return [results[position] for position in range(len(requests))]


def _post(lease: Lease, requests: Sequence[Request]) -> dict[int, int]:
    """Returns each shard's position by its key. Helpers claim the lowest key first."""
    with lease.write() as (session, job):
        shards = [
            Shard(
                job=jobs.new_job(session, job.question_key, Kind.SHARD, Lane.TRAIN),
                parent_key=job.key,
                request=request,
            )
            for request in reversed(requests)
        ]
        session.add_all(shards)
    return {shard.key: position for position, shard in enumerate(reversed(shards))}


def _keys(parent: Job) -> Any:
    return select(Shard.key).filter_by(parent_key=parent.key)


def _collect(session: Session, parent: Job) -> dict[int, dict[str, Any]]:
    replies = dict(
        session.execute(
            _keys(parent).add_columns(Shard.reply).where(Shard.reply.is_not(None))
        ).all()
    )
    if replies:
        session.execute(delete(Job).where(Job.key.in_(replies)))
    return replies


def _withdraw(session: Session, parent: Job, condition: Any) -> int | None:
    key = session.scalar(
        _keys(parent).join(Job).where(condition).order_by(Shard.key.desc()).limit(1)
    )
    if key is not None:
        session.execute(delete(Job).filter_by(key=key))
    return key


def reply(lease: Lease, result: Any, progress: Progress) -> None:
    """End a shard that this worker has helped with."""
    with lease.write() as (session, job):
        session.get_one(Shard, job.key).reply = {"result": result, "work": progress.done}
        jobs.finish(session, job, Status.SUCCEEDED)
