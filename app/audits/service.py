"""Starting, extending and closing a question's audit. A new one replaces one that is closed."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays, measurements
from sitgraph.app.audits.arrays import open_audit as open_audit
from sitgraph.app.audits.schemas import AuditCreate, AuditItemState, AuditState, Period
from sitgraph.app.errors import Conflict, Invalid, NotFound
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import Training
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.promotion.service import NOTHING_SERVED
from sitgraph.app.storage.bulk import insert_rows
from sitgraph.app.tables import (
    Audit,
    AuditItem,
    Label,
    Node,
    PredictionSet,
    Purpose,
    Question,
    is_node,
    now,
)
from sitgraph_core.audit.sample import extended


def get(session: Session, question: Question) -> Audit:
    if audit := session.get(Audit, question.key):
        return audit
    raise NotFound("The graph has had no audit. POST /graphs/{graph}/audit starts one.")


def _require_open(session: Session, question: Question) -> Audit:
    if (audit := get(session, question)).closed_at:
        raise Conflict("The audit is closed. POST /graphs/{graph}/audit starts another.")
    return audit


def start(session: Session, question: Question, body: AuditCreate) -> AuditState:
    name = body.class_name
    focus = None if name is None else Classes(question.classes).number(name, "class")
    if open_audit(session, question):
        raise Conflict("An audit is open. Extend it, or POST /graphs/{graph}/audit/close first.")
    if question.served_key is None:
        raise Conflict(NOTHING_SERVED)
    scores = arrays.load_scores(session, question, question.served_key)
    probabilities = arrays.plan(session, question, scores, focus)
    if not probabilities.any():
        raise Conflict("Every node has an expert's label, so there is no prediction to audit.")
    times = select(func.min(Node.created_at), func.max(Node.created_at))
    first, last = session.execute(times.filter_by(graph_key=question.graph_key)).one()
    session.execute(delete(Audit).filter_by(key=question.key))
    session.add(
        Audit(
            key=question.key,
            set_key=question.served_key,
            focus=focus,
            first_node_at=first,
            last_node_at=last,
            probabilities=probabilities.astype(arrays.PROBABILITY_TYPE).tobytes(),
            draws=b"",
        )
    )
    session.flush()
    return extend(session, question, body.size)


def extend(session: Session, question: Question, size: int) -> AuditState:
    audit = _require_open(session, question)
    known = len(np.unique(arrays.draws_of(audit)))
    if size < known:
        raise Invalid(
            f"size: the audit already has {known} nodes. Its last ones may go unanswered."
        )
    # Not the graph's seed: nobody should be able to foresee or choose the sample.
    rng = np.random.default_rng()
    draws = extended(arrays.draws_of(audit), arrays.probabilities_of(audit), size, rng)
    audit.draws = draws.astype(arrays.DRAW_TYPE).tobytes()
    last = session.scalar(select(func.max(AuditItem.position)).filter_by(question_key=audit.key))
    drawn = enumerate(list(dict.fromkeys(draws.tolist()))[known:], 0 if last is None else last + 1)
    rows = ({"question_key": audit.key, "node": node, "position": at} for at, node in drawn)
    insert_rows(session, AuditItem, rows)
    jobs.request_queue(session, question)
    return state(session, question)


def close(session: Session, question: Question) -> Training:
    audit = _require_open(session, question)
    measurements.fix(session, question)
    audit.closed_at = now()
    answer = select(Label.class_number).filter_by(question_key=question.key, subject=AuditItem.node)
    items = update(AuditItem).filter_by(question_key=question.key)
    session.execute(items.values(final_class_number=answer.scalar_subquery()))
    held_out = update(Label).filter_by(question_key=question.key, purpose=Purpose.AUDIT)
    released = session.scalars(held_out.values(purpose=Purpose.TRAINING).returning(Label.subject))
    if released.all():
        return labels.retrain(session, question)
    jobs.request_queue(session, question)
    return Training(round=None, reason="The audit had no labels to learn from.")


def leave_out(session: Session, question: Question, nodes: Collection[int]) -> None:
    """For nodes that are deleted or edited. The other draws are a fair sample of the rest."""
    if not (audit := session.get(Audit, question.key)):
        return
    probabilities, draws = arrays.probabilities_of(audit).copy(), arrays.draws_of(audit)
    gone = [node for node in nodes if node < len(probabilities) and probabilities[node]]
    if not gone:
        return
    probabilities[gone], is_gone = 0, np.isin(draws, gone)
    if is_gone.any():
        measurements.leave_out(session, question, is_gone)
    if is_gone.all():
        session.delete(audit)
        session.flush()
        return
    audit.probabilities = (probabilities / probabilities.sum()).tobytes()
    audit.draws = draws[~is_gone].tobytes()
    items = delete(AuditItem).filter_by(question_key=audit.key)
    session.execute(items.where(AuditItem.node.in_(np.unique(draws[is_gone]).tolist())))


def waiting(session: Session, question: Question) -> list[int]:
    """The unanswered nodes of an open audit, in the order that they were drawn."""
    if not (audit := open_audit(session, question)):
        return []
    unanswered = arrays.items_of(audit).where(Label.class_number.is_(None))
    return list(session.scalars(unanswered.order_by(AuditItem.position)))


def period(audit: Audit) -> Period:
    return Period(
        audited_at=audit.created_at,
        first_node_at=audit.first_node_at,
        last_node_at=audit.last_node_at,
    )


def state(session: Session, question: Question) -> AuditState:
    audit = get(session, question)
    sample = arrays.load_sample(session, audit)
    items = session.execute(arrays.items_of(audit)).all()
    return AuditState(
        id=audit.id,
        open=audit.closed_at is None,
        round=session.get_one(PredictionSet, audit.set_key).round_id,
        served=audit.set_key == question.served_key,
        focus=question.class_name(audit.focus),
        period=period(audit),
        population=int(sample.population.sum()),
        size=len(items),
        answered=sum(item.class_number is not None for item in items),
        counted=sample.labels,
    )


def list_items(session: Session, question: Question, paging: PageRequest) -> Page[AuditItemState]:
    audit = get(session, question)
    probabilities, draws = arrays.probabilities_of(audit), np.bincount(arrays.draws_of(audit))

    def convert(row: Any) -> AuditItemState:
        return AuditItemState(
            node=row.id,
            probability=probabilities[row.node],
            draws=draws[row.node],
            label=question.class_name(row.class_number),
        )

    query = arrays.items_of(audit).join(Node, is_node(question, AuditItem.node))
    return page(session, query.add_columns(Node.id), AuditItem.position, paging, convert)
