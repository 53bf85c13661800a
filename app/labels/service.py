"""Recording labels, and starting the work that they call for."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.nodes import numbers_by_id, text_hashes
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import DescriptionsUpdate, LabelsCreate, Training
from sitgraph.app.links.pairs import classes_by_code
from sitgraph.app.links.schemas import LabelledPair
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds import service as rounds
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import Audit, AuditItem, Label, LabelEvent, Purpose, Question, now
from sitgraph.app.webhooks import crossings
from sitgraph_core.links.pairs import pair_ends


def submit(session: Session, question: Question, body: LabelsCreate, actor: str) -> Training:
    known_classes = len(question.classes)
    read = _pair_labels if question.is_link else _node_labels
    learned = record(session, question, read(session, question, body), actor)
    if learned or len(question.classes) > known_classes:
        return retrain(session, question)
    return Training(
        round=None, reason="These labels answer the audit, so nothing learns from them."
    )


def _node_labels(session: Session, question: Question, body: LabelsCreate) -> dict[int, int]:
    labels, classes = body.labels, Classes(question.classes).extended(body.new_classes)
    if len(classes.names) < 2:
        classes = classes.extended(label.label for label in labels)
    question.classes = classes.names
    numbers = numbers_by_id(session, question, (label.node for label in labels if label.node))
    class_by_node: dict[int, int] = {}
    for row, label in enumerate(labels):
        if label.node is None or label.source or label.target:
            raise Invalid(f"labels[{row}]: the task is `node`, so give `node` and `label` alone.")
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
    return class_by_node


def _pair_labels(session: Session, question: Question, body: LabelsCreate) -> dict[int, int]:
    if body.new_classes:
        raise Invalid("new_classes: a pair is either `linked` or `unlinked`. Remove it.")
    pairs = []
    for row, label in enumerate(body.labels):
        if label.node or label.source is None or label.target is None:
            raise Invalid(
                f"labels[{row}]: the task is `link`, so give `source`, `target` and `label` alone."
            )
        pairs.append(LabelledPair(source=label.source, target=label.target, label=label.label))
    ids = (node for pair in pairs for node in (pair.source, pair.target))
    return classes_by_code(pairs, numbers_by_id(session, question, ids), "labels")


def classes_of(session: Session, question: Question, nodes: Iterable[int]) -> dict[int, int]:
    """The settled labels of those of a few thousand nodes that have one."""
    query = select(Label.subject, Label.class_number).filter_by(question_key=question.key)
    return dict(session.execute(query.where(Label.subject.in_(list(nodes)))).all())


def describe(session: Session, question: Question, body: DescriptionsUpdate) -> Training:
    question.descriptions = Classes(question.classes).described(body.descriptions)
    return retrain(session, question)


def record(
    session: Session, question: Question, class_by_subject: Mapping[int, int], actor: str
) -> bool:
    """Store checked labels. Returns whether any is for training."""
    held_out, at = _held_out(session, question), now()
    for subjects in chunks(class_by_subject):
        rows: list[dict[str, Any]] = [
            {
                "question_key": question.key,
                "subject": subject,
                "class_number": class_by_subject[subject],
                "purpose": Purpose.AUDIT if subject in held_out else Purpose.TRAINING,
            }
            for subject in subjects
        ]
        judged = zip(rows, _versions(session, question, subjects), strict=True)
        insert_rows(
            session,
            LabelEvent,
            (
                {k: v for k, v in row.items() if k != "class_number"}
                | {
                    "label": question.classes[row["class_number"]],
                    "text_hash": version,
                    "actor": actor,
                    "created_at": at,
                }
                for row, version in judged
            ),
        )
        with crossings.announced(session, question, subjects):
            session.execute(
                delete(Label).where(Label.question_key == question.key, Label.subject.in_(subjects))
            )
            insert_rows(session, Label, rows)
    return not held_out.issuperset(class_by_subject)


def record_drawn(session: Session, question: Question, class_by_code: Mapping[int, int]) -> None:
    drawn = {"question_key": question.key, "purpose": Purpose.DRAWN}
    rows = (
        drawn | {"subject": code, "class_number": number} for code, number in class_by_code.items()
    )
    insert_rows(session, Label, rows)


def _versions(session: Session, question: Question, subjects: list[int]) -> list[bytes]:
    """The hash of each subject's text, or those of its two texts joined."""
    ends = pair_ends(subjects).tolist() if question.is_link else [[node] for node in subjects]
    hashes = text_hashes(session, question, (node for nodes in ends for node in nodes))
    return [b"".join(hashes[node] for node in nodes) for nodes in ends]


def _held_out(session: Session, question: Question) -> set[int]:
    """The nodes of an open audit, but for any that had a training label before it was drawn."""
    trained = exists().where(
        Label.question_key == question.key,
        Label.subject == AuditItem.node,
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
