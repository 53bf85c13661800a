"""Experts' settled labels, and a round's pseudo-labels."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, false, func, select
from sqlalchemy.orm import Session, aliased

from sitgraph.app.exports.listing import Listing
from sitgraph.app.exports.schemas import (
    LabelsRequest,
    PseudoLabelsRequest,
    SettledLabel,
    SettledPairLabel,
)
from sitgraph.app.files.formulas import (
    LABEL_COLUMNS,
    NODE_COLUMNS,
    PAIR_COLUMNS,
    PSEUDO_LABEL_COLUMNS,
)
from sitgraph.app.labels.classes import Classes
from sitgraph.app.links.pairs import with_ends
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds import service as rounds
from sitgraph.app.rounds.schemas import PseudoLabelledPair, PseudoLabelState
from sitgraph.app.tables import (
    Cause,
    Label,
    LabelEvent,
    Node,
    PseudoLabel,
    Purpose,
    Question,
    Status,
    is_node,
)


def labels(question: Question, request: LabelsRequest) -> Listing[SettledLabel | SettledPairLabel]:
    event = aliased(LabelEvent)
    latest = (
        select(func.max(event.key))
        .where(event.question_key == Label.question_key, event.subject == Label.subject)
        .where(event.cause != Cause.CONFIRMED)
        .correlate(Label)
        .scalar_subquery()
    )
    query: Select[*tuple[Any, ...]] = (
        select(Label.class_number, Label.purpose, LabelEvent.actor, LabelEvent.created_at)
        .join_from(Label, LabelEvent, LabelEvent.key == latest)
        .where(Label.question_key == question.key, Label.purpose != Purpose.DRAWN)
    )
    if request.purpose:
        query = query.where(Label.purpose == request.purpose)
    model = SettledPairLabel if question.is_link else SettledLabel
    return _listing(question, query, Label, request.label, model, LABEL_COLUMNS)


def pseudo_labels(
    session: Session, question: Question, request: PseudoLabelsRequest
) -> Listing[PseudoLabelState | PseudoLabelledPair]:
    key = _finished_round(session, question, request.round)
    query: Select[*tuple[Any, ...]] = select(
        PseudoLabel.class_number, PseudoLabel.sit_confidence
    ).where(false() if key is None else PseudoLabel.round_key == key)
    if request.min_confidence is not None:
        query = query.where(PseudoLabel.sit_confidence >= request.min_confidence)
    if request.max_confidence is not None:
        query = query.where(PseudoLabel.sit_confidence <= request.max_confidence)
    model = PseudoLabelledPair if question.is_link else PseudoLabelState
    return _listing(question, query, PseudoLabel, request.label, model, PSEUDO_LABEL_COLUMNS)


def _finished_round(session: Session, question: Question, round_id: str | None) -> int | None:
    """The key of the round named or else served. Only one that has succeeded has pseudo-labels."""
    if round_id is None and (served := promotion.served_set(session, question)):
        round_id = served.round_id
    if round_id is None:
        return None
    round_ = rounds.get_own(session, question, round_id)
    rounds.require_pseudo_labels(session, round_)
    return round_.key if round_.job.status == Status.SUCCEEDED else None


def _listing[T: BaseModel](
    question: Question,
    query: Select[*tuple[Any, ...]],
    table: type[Label | PseudoLabel],
    label: str | None,
    model: Callable[..., T],
    columns: Mapping[str, type],
) -> Listing[T]:
    """Of one class or all, with the ids of each row's node or pair."""
    if label is not None:
        query = query.where(table.class_number == Classes(question.classes).number(label, "label"))
    if question.is_link:
        query, ids = with_ends(query, table.subject, question.graph_key), PAIR_COLUMNS
    else:
        named = is_node(question, table.subject)
        query, ids = query.join(Node, named).add_columns(Node.id.label("node")), NODE_COLUMNS

    def item(row: Any) -> T:
        return model(label=question.classes[row.class_number], **row._mapping)

    return Listing(query, table.subject, item, {**ids, **columns})
