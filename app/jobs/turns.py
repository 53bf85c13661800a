"""Which jobs may start, and whose turn it is."""

from sqlalchemy import ColumnElement, Select, exists, or_, select
from sqlalchemy.orm import aliased

from sitgraph.app.tables import ERRANDS, PENDING, Job, Kind, Lane, Question, Status, now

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


def in_turn(lane: Lane) -> Select[Job]:
    """Queries first, as a request waits for them, and shards last, as their job has a worker.

    In the train lane, the graph that has gone longest without a turn comes next.
    """
    query = select(Job).where(Job.lane == lane, available(), Job.not_before <= now())
    query = query.order_by(Job.kind != Kind.QUERY, Job.kind == Kind.SHARD)
    if lane == Lane.TRAIN:
        query = query.join(Question).order_by(Question.last_turn_at.nulls_first())
    return query.order_by(Job.key)
