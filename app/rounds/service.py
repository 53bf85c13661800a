"""Requesting, reading and cancelling rounds. For each question, one runs and one waits at most.

A series of T rounds is one round with T - 1 `following`; each queues the next when it succeeds.
"""

from datetime import timedelta
from typing import Any

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.errors import Conflict, Invalid, NotFound, quoted
from sitgraph.app.jobs import service as jobs
from sitgraph.app.pages import Page, page
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds.config import check_config
from sitgraph.app.rounds.schemas import (
    RoundsCreate,
    RoundsRequest,
    RoundState,
)
from sitgraph.app.tables import (
    PENDING,
    Job,
    Kind,
    Label,
    Lane,
    PredictionSet,
    Pretraining,
    PseudoLabel,
    Purpose,
    Question,
    Round,
    Status,
    now,
)
from sitgraph.app.validation import json_path, parse
from sitgraph_core.config import Config

TOO_FEW_CLASSES = "Training starts once two classes have labels."
# A round waits for a pause in the labels, but not for ever.
_BURST_PAUSE = timedelta(seconds=0.3)
_MAX_BURST = timedelta(seconds=5)


def can_learn(session: Session, question: Question) -> bool:
    own = select(Label.class_number).where(
        Label.question_key == question.key, Label.purpose != Purpose.AUDIT
    )
    return len(session.scalars(own.distinct().limit(2)).all()) == 2


def request(session: Session, question: Question, body: RoundsCreate) -> Round:
    config = parse(
        Config, question.config | (body.config or {}), lambda at: json_path(["config", *at])
    )
    for fixed in ("task", "directed", "similar_text", "rounds", "drawn_pairs"):
        if getattr(config, fixed) != getattr(Config(**question.config), fixed):
            raise Invalid(f"config.{fixed}: this is set when a graph is uploaded. Remove it.")
    check_config(config)
    if not can_learn(session, question):
        retry = " POST /graphs/{graph}/queue retries the failed job." if question.error else ""
        raise Conflict(f"{TOO_FEW_CLASSES} Submit labels first.{retry}")
    if (planned := _planned(session, question)) and Config(**planned.config) != config:
        raise Conflict(
            f"Round {planned.id} has planned the next round with another config. "
            "Wait for it or cancel it."
        )
    if question.error or question.candidate_key is None:
        jobs.retry(session, question)
    count = body.count or _usual_count(session, question)
    return _next_round(session, question, config.model_dump(), count)


def request_for_labels(session: Session, question: Question, *, afresh: bool) -> Round:
    planned = _planned(session, question)
    config = planned.config if planned else question.config
    count = question.config["rounds"] if afresh else _usual_count(session, question)
    round_ = _next_round(session, question, config, count)
    round_.job.not_before = min(now() + _BURST_PAUSE, round_.job.created_at + _MAX_BURST)
    return round_


def _usual_count(session: Session, question: Question) -> int:
    """One more round, or all T if none has succeeded or is under way."""
    begun = select(Job.key).where(
        Job.question_key == question.key,
        Job.kind == Kind.ROUND,
        Job.status.in_([*PENDING, Status.SUCCEEDED]),
    )
    return 1 if session.scalar(begun.limit(1)) else max(1, question.config["rounds"])


def forget_learning(session: Session, question: Question) -> None:
    """Leave the next round nothing to start from: no weights, and no pseudo-labels."""
    own = select(Job.key).filter_by(question_key=question.key)
    session.execute(delete(PseudoLabel).where(PseudoLabel.round_key.in_(own)))
    session.execute(update(Round).where(Round.key.in_(own)).values(weights=None))
    session.execute(delete(Pretraining).filter_by(question_key=question.key))


def continue_series(session: Session, question: Question, finished: Round) -> None:
    if finished.following:
        _next_round(session, question, finished.config, finished.following)


def _with_status(session: Session, question: Question, status: Status) -> Round | None:
    job = jobs.find(session, question, Kind.ROUND, status)
    return session.get_one(Round, job.key) if job else None


def _planned(session: Session, question: Question) -> Round | None:
    """The round that fixes the config of the next one: itself, or the series that it belongs to."""
    running = _with_status(session, question, Status.RUNNING)
    return _with_status(session, question, Status.QUEUED) or (
        running if running and running.following else None
    )


def _next_round(session: Session, question: Question, config: dict[str, Any], count: int) -> Round:
    """The waiting round, made if there is none, as the first of at least `count`."""
    if waiting := _with_status(session, question, Status.QUEUED):
        waiting.following = max(waiting.following, count - 1)
        return waiting
    earlier = session.scalar(
        select(func.count()).where(Job.question_key == question.key, Job.kind == Kind.ROUND)
    )
    job = jobs.enqueue(session, question, Kind.ROUND, Lane.TRAIN)
    round_ = Round(job=job, number=(earlier or 0) + 1, config=config, following=count - 1)
    session.add(round_)
    session.flush()
    return round_


def get(session: Session, round_id: str) -> Round:
    owner = select(Job.question_key).join(Round).where(Round.id == round_id).scalar_subquery()
    if questions.find(session, Question.key == owner):
        return session.scalars(select(Round).filter_by(id=round_id)).one()
    raise NotFound(
        f"There is no round {quoted(round_id)}. GET /graphs/{{graph}}/rounds lists them."
    )


def get_own(session: Session, question: Question, round_id: str) -> Round:
    round_ = get(session, round_id)
    if round_.job.question_key != question.key:
        raise NotFound(f"Round {round_.id} belongs to another graph or question.")
    return round_


def cancel(session: Session, round_: Round) -> Round:
    if round_.job.status == Status.QUEUED:
        # It stands for the next round of any series that is running, so that series ends too.
        question = session.get_one(Question, round_.job.question_key)
        if running := _with_status(session, question, Status.RUNNING):
            running.following = 0
    if round_.job.status in PENDING:
        jobs.finish(session, round_.job, Status.CANCELLED)
    elif round_.job.status != Status.CANCELLED:
        raise Conflict(
            f"Round {round_.id} has already {round_.job.status}; cancel the graph's next round."
        )
    return round_


def state(session: Session, round_: Round) -> RoundState:
    job = round_.job
    question = session.get_one(Question, job.question_key)
    return RoundState(
        id=round_.id,
        graph=question.graph.id,
        question=question.name,
        number=round_.number,
        following=round_.following,
        **dict(jobs.progress(session, job)),
        config=Config(**round_.config),
        labels=round_.label_count,
        pseudo_labels=round_.pseudo_label_counts,
        settled=round_.settled,
        kept=promotion.set_of(session, round_) is not None,
        promoted=round_.promoted,
        reason=round_.reason,
        error=job.error,
        text_encoder=round_.text_encoder,
        language_model=round_.language_model,
        created_at=job.created_at,
        started_at=job.started_at,
        finished_at=job.finished_at,
    )


def list_rounds(session: Session, question: Question, request: RoundsRequest) -> Page[RoundState]:
    query = select(Round).join(Job).filter_by(question_key=question.key)
    if request.kept is not None:
        is_kept = exists().where(PredictionSet.round_id == Round.id, PredictionSet.kept)
        query = query.where(is_kept if request.kept else ~is_kept)
    return page(session, query, Round.key, request, lambda row: state(session, row.Round))


def require_pseudo_labels(session: Session, round_: Round) -> None:
    own = exists().where(PseudoLabel.round_key == round_.key)
    if any((round_.pseudo_label_counts or {}).values()) and not session.scalar(select(own)):
        raise Conflict(
            f"The pseudo-labels of round {round_.id} are gone. {promotion.RETENTION} An erasure "
            "or a change of the classes also drops them."
        )
