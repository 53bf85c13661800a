"""Asking a worker and waiting for its reply, since the API runs no model itself.

A query is a job that changes nothing. Whoever asked deletes it, which also stops its worker.
"""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

import anyio
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.errors import NotFound, Unavailable
from sitgraph.app.jobs.service import new_job
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Job, Kind, Lane, Query, Question, Status, now

PATIENCE = timedelta(seconds=60)
_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.005, 0.25


def ask(session: Session, question: Question, lane: Lane, request: dict[str, Any]) -> int:
    query = Query(job=new_job(session, question.key, Kind.QUERY, lane), request=request)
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
            "See that GET /readyz lists a worker for it, and try again when no graph is busy."
        )
    return query.reply


def _withdraw(database: Database, key: int) -> None:
    with database.write() as session:
        owner = select(Job.question_key).filter_by(key=key).scalar_subquery()
        questions.find(session, Question.key == owner)
        session.execute(delete(Job).filter_by(key=key, kind=Kind.QUERY))
