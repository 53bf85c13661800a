"""Queueing jobs and ending them. A job is written in the transaction that caused it."""

import logging

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.jobs import loads, presence
from sitgraph.app.jobs.schemas import JobProgress
from sitgraph.app.tables import (
    ERRANDS,
    PENDING,
    Encoding,
    Graph,
    Job,
    Kind,
    Lane,
    PredictionSet,
    Question,
    Review,
    Round,
    Scoring,
    Shard,
    Status,
    now,
)
from sitgraph.app.webhooks import events

# The queue takes the whole graph to build, so new nodes wait until they are this share of it.
_NEW_SHARE = 0.1
logger = logging.getLogger(__name__)


def pending(session: Session, graph: Graph) -> list[Job]:
    """The running jobs of all its questions, then those that wait. Errands do not count."""
    query = (
        select(Job)
        .join(Question)
        .where(Question.graph_key == graph.key, Job.status.in_(PENDING), Job.kind.not_in(ERRANDS))
    )
    return list(session.scalars(query.order_by(Job.status != Status.RUNNING, Job.key)))


def find(session: Session, question: Question, kind: Kind, status: Status) -> Job | None:
    query = select(Job).filter_by(question_key=question.key, kind=kind, status=status)
    return session.scalar(query)


def progress(session: Session, job: Job) -> JobProgress:
    is_held = job.lease_expires_at is not None and job.lease_expires_at > now()
    is_stuck = job.status in PENDING and not is_held and not presence.counts(session)[job.lane]
    return JobProgress(
        status=Status(job.status),
        phase=job.phase,
        progress=job.progress,
        seconds_left=job.seconds_left,
        waiting_for=presence.lack(job.lane) if is_stuck else None,
    )


def new_job(session: Session, question_key: int, kind: Kind, lane: Lane) -> Job:
    """The commit will wake a worker for it."""
    session.info["queued"] = True
    return Job(question_key=question_key, kind=kind, lane=lane)


def enqueue(session: Session, question: Question, kind: Kind, lane: Lane) -> Job:
    job = new_job(session, question.key, kind, lane)
    # A fresh queue or a new node is no second try at whatever failed.
    if kind not in (Kind.QUEUE, Kind.ARRIVALS):
        question.error = None
    session.add(job)
    session.flush()
    logger.info("Job queued", extra={"job_id": job.key, "kind": kind, "graph": question.graph.id})
    return job


def finish(session: Session, job: Job, status: Status, error: str | None = None) -> None:
    job.status, job.error, job.finished_at = status, error, now()
    job.phase = job.seconds_left = job.lease_expires_at = None
    if status == Status.SUCCEEDED:
        job.progress = 1.0
    if status == Status.FAILED and job.kind not in ERRANDS:
        session.get_one(Question, job.question_key).error = error
    drop_shards(session, job)
    if job.kind == Kind.LOAD:
        loads.clear(session, job)
    if job.kind == Kind.ROUND:
        events.round_finished(session, session.get_one(Round, job.key))
    session.flush()


def drop_shards(session: Session, job: Job) -> None:
    """This also stops the workers that have taken any."""
    if job.lane == Lane.TRAIN and job.kind not in ERRANDS:
        own = select(Shard.key).filter_by(parent_key=job.key)
        session.execute(delete(Job).where(Job.key.in_(own)))
        session.execute(delete(Scoring).filter_by(key=job.key))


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


def request_queue_if_behind(session: Session, question: Question) -> None:
    graph, review = question.graph, session.get(Review, question.key)
    if not review or graph.version - review.graph_version > _NEW_SHARE * graph.node_count:
        request_queue(session, question)


def request_arrivals(session: Session, question: Question) -> None:
    """Have the served model score the nodes that are newer than its predictions."""
    if question.graph.version and question.served_key and not question.is_link:
        scored = session.get_one(PredictionSet, question.served_key).scored_version
        if scored < question.graph.version:
            _enqueue_once(session, question, Kind.ARRIVALS, Lane.LIVE)


def note_changed(session: Session, question: Question) -> None:
    """After a change of the graph. Without a model, the queue is all that new nodes can get."""
    if question.served_key:
        request_arrivals(session, question)
    elif _is_encoded(session, question):
        request_queue_if_behind(session, question)
    else:
        request_quick_model(session, question)


def note_encoded(session: Session, question: Question) -> None:
    """The live lane can take over, also a refit that labels asked for in the meantime."""
    if waiting := find(session, question, Kind.QUICK, Status.QUEUED):
        waiting.lane = Lane.LIVE
    request_queue(session, question)


def retry(session: Session, question: Question) -> None:
    """Queue whatever a failure may have left undone, short of a round."""
    question.error = None
    if question.candidate_key is None or question.config["rounds"] == 0:
        request_quick_model(session, question)
    request_queue(session, question)
    request_arrivals(session, question)


def cancel_running(session: Session, question: Question, reason: str) -> None:
    """For a change after which nothing that they have read may be published."""
    own = select(Job).filter_by(question_key=question.key, status=Status.RUNNING)
    for job in session.scalars(own.where(Job.kind.not_in([Kind.LOAD, Kind.SHARD]))).all():
        # Whoever waits for a query is told that it failed, and asks again.
        finish(session, job, Status.FAILED if job.kind == Kind.QUERY else Status.CANCELLED, reason)


def is_loading(session: Session, graph: Graph) -> bool:
    return any(job.kind == Kind.LOAD for job in pending(session, graph))


def _is_encoded(session: Session, question: Question) -> bool:
    return session.get(Encoding, question.graph_key) is not None


def _enqueue_once(session: Session, question: Question, kind: Kind, lane: Lane) -> None:
    if not find(session, question, kind, Status.QUEUED):
        enqueue(session, question, kind, lane)
