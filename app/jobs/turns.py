"""Which jobs may start, and whose turn it is."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Select, case, exists, or_, select
from sqlalchemy.orm import aliased

from sitgraph.app.tables import ERRANDS, PENDING, Job, Kind, Lane, Question, Status, now

_OVERDUE = timedelta(minutes=5)
_other = aliased(Job)
_same_question = _other.question_key == Job.question_key
_behind_its_kind = exists().where(
    _same_question, _other.kind == Job.kind, _other.status == Status.RUNNING
)
# Or a second worker would encode the same texts.
_behind_encoding = exists().where(
    _same_question, _other.kind == Kind.QUICK, _other.lane == Lane.TRAIN, _other.status.in_(PENDING)
)
_unblocked = Job.kind.in_(ERRANDS) | ~(
    _behind_its_kind | (Job.kind == Kind.ROUND) & _behind_encoding
)


def unheld() -> ColumnElement[bool]:
    """Pending jobs that no worker has: they wait, were handed back, or lost their worker."""
    expired = or_(Job.lease_expires_at.is_(None), Job.lease_expires_at < now())
    return Job.status.in_(PENDING) & expired


def available() -> ColumnElement[bool]:
    """Jobs that a worker may take, once their `not_before` has passed."""
    return unheld() & ((Job.status == Status.RUNNING) | _unblocked)


def is_brief() -> ColumnElement[bool]:
    """Jobs about a few nodes, which need no whole graph."""
    of_nodes = exists().where(
        Question.key == Job.question_key, Question.config["task"].as_string() == "node"
    )
    return Job.kind.in_([Kind.ARRIVALS, Kind.QUERY]) & of_nodes


def in_turn(lane: Lane) -> Select[Job]:
    """The live lane's jobs are short, and go in the order that they came.

    So, in the train lane, do those that someone waits for: queries, first predictions, and whatever
    is overdue. Then comes the graph that has gone longest without a turn. Shards are last, as their
    job has a worker already.
    """
    query = select(Job).where(Job.lane == lane, available(), Job.not_before <= now())
    if lane == Lane.TRAIN:
        is_new = Job.kind.in_([Kind.QUERY, Kind.QUICK, Kind.LOAD]) & (Job.attempt == 0)
        is_awaited = is_new | (Job.kind != Kind.SHARD) & (Job.not_before < now() - _OVERDUE)
        query = query.join(Question).order_by(
            Job.kind == Kind.SHARD,
            case((is_awaited, Job.key)).nulls_last(),
            Question.last_turn_at.nulls_first(),
        )
    return query.order_by(Job.key)
