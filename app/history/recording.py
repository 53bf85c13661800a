"""Noting each change of what is served, in the transaction that makes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import case, func, insert, literal, update
from sqlalchemy.orm import Session, aliased

from sitgraph.app.predictions import overlay
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Node, Prediction, Question, Serving, now
from sitgraph.app.webhooks import crossings

# Every refit moves every confidence a little, and a row for each would swamp the feed.
CONFIDENCE_STEP = 0.05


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
    at, standing = literal(moment, Serving.since.type), aliased(Serving)
    label = case(dict(enumerate(question.classes)), value=overlay.class_number)
    text_version = case(
        (overlay.is_expert, Node.text_version),
        else_=func.coalesce(Prediction.text_version, Node.text_version),
    )
    columns = {
        "question_key": Question.key,
        "node": Node.number,
        "since": at,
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
        overlay.predictions_of(question.served_key)
        .outerjoin(
            standing,
            (standing.question_key == question.key)
            & (standing.node == Node.number)
            & standing.until.is_(None),
        )
        .where(Question.key == question.key, Node.graph_key == question.graph_key, differs)
        .with_only_columns(*columns.values())
    )
    if nodes is not None:
        changed = changed.where(Node.number.in_(nodes))
    # One for each changed node, and None where it has had no answer.
    replaced = session.connection().scalars(changed.with_only_columns(standing.key)).all()
    if replaced:
        session.execute(insert(Serving).from_select(list(columns), changed))
    for keys in chunks(filter(None, replaced)):
        session.connection().execute(update(Serving).where(Serving.key.in_(keys)).values(until=at))
