"""Recording labels, and starting the work that they call for."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from sitgraph.app.database import chunks, insert_rows
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import DescriptionsUpdate, LabelsCreate, Training
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Audit, AuditItem, Label, LabelEvent, Node, Purpose, Question


def submit(session: Session, question: Question, body: LabelsCreate, actor: str) -> Training:
    labels, classes = body.labels, Classes(question.classes).extended(body.new_classes)
    if len(classes.names) < 2:
        classes = classes.extended(label.label for label in labels)
    known_classes, question.classes = len(question.classes), classes.names
    numbers: dict[str, int] = {}
    for ids in chunks({label.node for label in labels}):
        query = select(Node.id, Node.number).filter_by(graph_key=question.graph_key)
        numbers.update(session.execute(query.where(Node.id.in_(ids))).all())

    class_by_node: dict[int, int] = {}
    for row, label in enumerate(labels):
        if label.node not in numbers:
            raise Invalid(f"labels[{row}].node: the graph has no node {quoted(label.node)}.")
        chosen = classes.number(
            label.label, f"labels[{row}].label", "To add one, list it in new_classes."
        )
        if class_by_node.setdefault(numbers[label.node], chosen) != chosen:
            raise Invalid(
                f"labels[{row}]: node {quoted(label.node)} has another label earlier in this "
                "request. Send one."
            )
    learned = record(session, question, class_by_node, actor)
    if learned or len(classes.names) > known_classes:
        return retrain(session, question)
    return Training(
        round=None, reason="These labels answer the audit, so nothing learns from them."
    )


def classes_of(session: Session, question: Question, nodes: Iterable[int]) -> dict[int, int]:
    """The settled labels of those of a few thousand nodes that have one."""
    query = select(Label.node, Label.class_number).filter_by(question_key=question.key)
    return dict(session.execute(query.where(Label.node.in_(list(nodes)))).all())


def describe(session: Session, question: Question, body: DescriptionsUpdate) -> Training:
    question.descriptions = Classes(question.classes).described(body.descriptions)
    return retrain(session, question)


def record(
    session: Session, question: Question, class_by_node: Mapping[int, int], actor: str
) -> bool:
    """Store checked labels, by node number. Returns whether any is for training."""
    held_out = _held_out(session, question)
    for nodes in chunks(class_by_node):
        texts = select(Node.number, Node.text_hash).filter_by(graph_key=question.graph_key)
        hashes = dict(session.execute(texts.where(Node.number.in_(nodes))).all())
        rows: list[dict[str, Any]] = [
            {
                "question_key": question.key,
                "node": node,
                "class_number": class_by_node[node],
                "purpose": Purpose.AUDIT if node in held_out else Purpose.TRAINING,
            }
            for node in nodes
        ]
        events = (row | {"text_hash": hashes[row["node"]], "actor": actor} for row in rows)
        insert_rows(session, LabelEvent, events)
        session.execute(
            delete(Label).where(Label.question_key == question.key, Label.node.in_(nodes))
        )
        insert_rows(session, Label, rows)
    return not held_out.issuperset(class_by_node)


def _held_out(session: Session, question: Question) -> set[int]:
    """The nodes of an open audit, but for any that had a training label before it was drawn."""
    trained = exists().where(
        Label.question_key == question.key,
        Label.node == AuditItem.node,
        Label.purpose == Purpose.TRAINING,
    )
    items = select(AuditItem.node).join(Audit)
    return set(
        session.scalars(items.where(Audit.key == question.key, Audit.closed_at.is_(None), ~trained))
    )


def retrain(session: Session, question: Question) -> Training:
    """Queue all that follows from a change in what the models learn from."""
    question.label_version += 1
    can_learn = rounds.can_learn(session, question)
    if not can_learn:
        # Whatever is served rests on labels that have now been corrected away.
        promotion.offer(session, question, None)
    jobs.request_queue(session, question)
    jobs.request_quick_model(session, question)
    if not can_learn:
        return Training(round=None, reason=rounds.TOO_FEW_CLASSES)
    if question.config["rounds"] == 0:
        return Training(round=None, reason="config.rounds is 0, so only the quick model learns.")
    return Training(round=rounds.request_for_labels(session, question).id, reason=None)
