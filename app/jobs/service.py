"""Queueing jobs and ending them. A job is written in the transaction that caused it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.tables import (
    PENDING,
    Encoding,
    Job,
    Kind,
    Lane,
    PredictionSet,
    Question,
    Status,
    now,
)


def pending(session: Session, question: Question) -> list[Job]:
    """The running jobs, then those that wait."""
    query = select(Job).where(Job.question_key == question.key, Job.status.in_(PENDING))
    return list(session.scalars(query.order_by(Job.status != Status.RUNNING, Job.key)))


def find(session: Session, question: Question, kind: Kind, status: Status) -> Job | None:
    query = select(Job).filter_by(question_key=question.key, kind=kind, status=status)
    return session.scalar(query)


def enqueue(session: Session, question: Question, kind: Kind, lane: Lane) -> Job:
    job = Job(question_key=question.key, kind=kind, lane=lane)
    question.error = None
    session.add(job)
    session.flush()
    return job


def finish(session: Session, job: Job, status: Status, error: str | None = None) -> None:
    job.status, job.error, job.finished_at = status, error, now()
    job.phase = job.seconds_left = job.lease_expires_at = None
    if status == Status.SUCCEEDED:
        job.progress = 1.0
    if status == Status.FAILED:
        session.get_one(Question, job.question_key).error = error
    session.flush()


def served_set(session: Session, question: Question) -> PredictionSet | None:
    return session.get(PredictionSet, question.served_key) if question.served_key else None


def wants_quick_model(session: Session, question: Question) -> bool:
    """The quick model gives way to a round's predictions, unless labels start no rounds."""
    served = served_set(session, question)
    return served is None or served.round_id is None or question.config["rounds"] == 0


def request_quick_model(session: Session, question: Question) -> None:
    """Have the texts encoded if they are not, and the quick model refitted if it is served."""
    if wants_quick_model(session, question) and not find(
        session, question, Kind.QUICK, Status.QUEUED
    ):
        # Encoding takes minutes, and nothing in the live lane may.
        encoded = session.get(Encoding, question.graph_key) is not None
        enqueue(session, question, Kind.QUICK, Lane.LIVE if encoded else Lane.TRAIN)
