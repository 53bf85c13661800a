"""Asking a worker and waiting for its reply, since the API runs no model itself.

A query is a job that changes nothing. Whoever asked deletes it, which also stops its worker.
"""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

import anyio
from sqlalchemy import delete
from sqlalchemy.orm import Session

from sitgraph.app.database import Database
from sitgraph.app.errors import NotFound, Unavailable
from sitgraph.app.tables import Job, Kind, Lane, Query, Question, Status, now

PATIENCE = timedelta(seconds=60)
_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.005, 0.25
# An API that dies leaves its queries behind.
_ABANDONED = timedelta(hours=1)


def ask(session: Session, question: Question, lane: Lane, request: dict[str, Any]) -> int:
    session.execute(delete(Job).where(Job.kind == Kind.QUERY, Job.finished_at < now() - _ABANDONED))
    query = Query(job=Job(question_key=question.key, kind=Kind.QUERY, lane=lane), request=request)
    session.add(query)
    session.flush()
    return query.key


async def reply_to(
    database: Database, key: int, has_left: Callable[[], Awaitable[bool]]
) -> dict[str, Any]:
    """Wait for as long as a worker is at it, unless the caller `has_left`."""
    pause = _FIRST_POLL_SECONDS
    try:
        while (reply := await anyio.to_thread.run_sync(_reply, database, key)) is None:
            if await has_left():
                raise Unavailable("The connection closed before the reply.")
            await anyio.sleep(pause)
            pause = min(1.1 * pause, _LAST_POLL_SECONDS)
        return reply
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(_withdraw, database, key)


def _reply(database: Database, key: int) -> dict[str, Any] | None:
    with database.read() as session:
        if (query := session.get(Query, key)) is None:
            raise NotFound("The graph was deleted before the reply.")
    job = query.job
    if job.status == Status.FAILED:
        raise Unavailable(job.error)
    if query.reply is None and now() > (job.lease_expires_at or job.created_at) + PATIENCE:
        raise Unavailable(
            f"The {job.lane} lane has not been free for {PATIENCE.total_seconds():.0f} seconds. "
            "Try again when no graph is busy."
        )
    return query.reply


def _withdraw(database: Database, key: int) -> None:
    with database.write() as session:
        session.execute(delete(Job).filter_by(key=key))
