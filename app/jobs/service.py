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
    """The running jobs, then those that wait. Queries publish nothing, so they do not count."""
    query = select(Job).where(
        Job.question_key == question.key, Job.status.in_(PENDING), Job.kind != Kind.QUERY
    )
    return list(session.scalars(query.order_by(Job.status != Status.RUNNING, Job.key)))


def find(session: Session, question: Question, kind: Kind, status: Status) -> Job | None:
    query = select(Job).filter_by(question_key=question.key, kind=kind, status=status)
    return session.scalar(query)


def enqueue(session: Session, question: Question, kind: Kind, lane: Lane) -> Job:
    job = Job(question_key=question.key, kind=kind, lane=lane)
    # A fresh queue is no second try at whatever failed.
    if kind != Kind.QUEUE:
        question.error = None
    session.add(job)
    session.flush()
    return job


def finish(session: Session, job: Job, status: Status, error: str | None = None) -> None:
    job.status, job.error, job.finished_at = status, error, now()
    job.phase = job.seconds_left = job.lease_expires_at = None
    if status == Status.SUCCEEDED:
        job.progress = 1.0
    if status == Status.FAILED and job.kind != Kind.QUERY:
        session.get_one(Question, job.question_key).error = error
    session.flush()


def wants_quick_model(session: Session, question: Question) -> bool:
    """The quick model gives way to a round's predictions, unless labels start no rounds."""
    key = question.candidate_key
    by_round = key is not None and session.get_one(PredictionSet, key).round_id is not None
    return not by_round or question.config["rounds"] == 0


def request_quick_model(session: Session, question: Question) -> None:
    """Have the texts encoded if they are not, and the quick model refitted if it is wanted."""
    if wants_quick_model(session, question):
        # Encoding takes minutes, and nothing in the live lane may.
        lane = Lane.LIVE if _is_encoded(session, question) else Lane.TRAIN
        _enqueue_once(session, question, Kind.QUICK, lane)


def request_queue(session: Session, question: Question) -> None:
    """Have the queue refreshed. The job that encodes a graph asks for its first."""
    if _is_encoded(session, question) and not question.is_link:
        _enqueue_once(session, question, Kind.QUEUE, Lane.LIVE)


def retry(session: Session, question: Question) -> None:
    """Queue whatever a failure may have left undone, short of a round."""
    question.error = None
    if question.candidate_key is None or question.config["rounds"] == 0:
        request_quick_model(session, question)
    request_queue(session, question)


def _is_encoded(session: Session, question: Question) -> bool:
    return session.get(Encoding, question.graph_key) is not None


def _enqueue_once(session: Session, question: Question, kind: Kind, lane: Lane) -> None:
    if not find(session, question, kind, Status.QUEUED):
        enqueue(session, question, kind, lane)
