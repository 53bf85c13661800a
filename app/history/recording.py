"""Noting each change of what is served, in the transaction that makes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Insert, Integer, Select, bindparam, case, func, insert, update
from sqlalchemy.orm import Session, aliased

from sitgraph.app.predictions import overlay
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Node, Prediction, Question, Serving, now
from sitgraph.app.webhooks import crossings

# Every refit moves every confidence a little, and a row for each would swamp the feed.
CONFIDENCE_STEP = 0.05
_AT = bindparam("at", type_=Serving.since.type)
_ENDING = (
    update(Serving).where(Serving.key.in_(bindparam("keys", expanding=True))).values(until=_AT)
)


@contextmanager
def changing(
    session: Session, question: Question, nodes: list[int] | None = None
) -> Iterator[datetime]:
    """Wrap whatever changes what is served, for a few thousand `nodes` or for any.

    It gives the moment from which the change counts.
    """
    with crossings.announced(session, question, nodes):
        yield (moment := now())
    if question.classes and not question.is_link:
        _record(session, question, nodes, moment)


def _record(
    session: Session, question: Question, nodes: list[int] | None, moment: datetime
) -> None:
    standing, renewal = _statements(tuple(question.classes), of_all=nodes is None)
    values: dict[str, Any] = {
        "question": question.key,
        "graph": question.graph_key,
        "set": question.served_key,
    }
    values |= {"nodes": nodes, "at": moment}
    session.flush()
    connection = session.connection()
    if replaced := connection.scalars(standing, values).all():
        connection.execute(renewal, values)
    for keys in chunks(filter(None, replaced)):
        connection.execute(_ENDING, {"keys": keys, "at": moment})


# Building them takes far longer than running them for one label.
@lru_cache(maxsize=64)
def _statements(classes: tuple[str, ...], *, of_all: bool) -> tuple[Select[Any], Insert]:
    """For the nodes whose answer has changed: the old one's key or null, and adding the new."""
    standing, question_key = aliased(Serving), bindparam("question", type_=Integer)
    label = case(dict(enumerate(classes)), value=overlay.class_number)
    text_version = case(
        (overlay.is_expert, Node.text_version),
        else_=func.coalesce(Prediction.text_version, Node.text_version),
    )
    columns = {
        "question_key": Question.key,
        "node": Node.number,
        "since": _AT,
        "label": label,
        "confidence": overlay.confidence,
        "source": case((overlay.class_number.is_not(None), overlay.source)),
        "model": case((~overlay.is_expert, Prediction.model)),
        "round_id": case((~overlay.is_expert, overlay.round_id)),
        "text_version": text_version,
    }
    differs = (
        standing.label.is_distinct_from(label)
        | (func.abs(standing.confidence - overlay.confidence) >= CONFIDENCE_STEP)
        | ((standing.source == "expert") != overlay.is_expert)
        | (standing.text_version != text_version)
    )
    changed = (
        overlay.predictions_of(bindparam("set", type_=Integer))
        .outerjoin(
            standing,
            (standing.question_key == question_key)
            & (standing.node == Node.number)
            & standing.until.is_(None),
        )
        .where(Question.key == question_key, Node.graph_key == bindparam("graph"), differs)
        .with_only_columns(*columns.values())
    )
    if not of_all:
        changed = changed.where(Node.number.in_(bindparam("nodes", expanding=True)))
    return changed.with_only_columns(standing.key), insert(Serving).from_select(
        list(columns), changed
    )
