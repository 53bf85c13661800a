"""Recording and withdrawing labels, and starting the work that they call for."""

from collections.abc import Iterable, Mapping

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels import events
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import DescriptionsUpdate, LabelsCreate, Training
from sitgraph.app.labels.subjects import subjects_of
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds import service as rounds
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import (
    Audit,
    AuditItem,
    Cause,
    Label,
    Purpose,
    Question,
    Reopened,
    Standing,
    Vote,
    is_label_of,
)

NOTHING_NEW = Training(round=None, reason="No label that a model learns from has changed.")
AUDIT_ONLY = Training(
    round=None, reason="These labels answer the audit, so nothing learns from them."
)


def checked(session: Session, question: Question, body: LabelsCreate) -> dict[int, int]:
    """Each subject's class, once the classes that the request brings have been added."""
    if body.new_classes and question.is_link:
        raise Invalid("new_classes: a pair is either `linked` or `unlinked`. Remove it.")
    subjects = subjects_of(session, question, body.labels)
    classes = grown(question, [label.label for label in body.labels], body.new_classes)
    remedy = "" if question.is_link else "To add one, list it in new_classes."
    class_by_subject: dict[int, int] = {}
    for row, (subject, label) in enumerate(zip(subjects, body.labels, strict=True)):
        chosen = classes.number(label.label, f"labels[{row}].label", remedy)
        if class_by_subject.setdefault(subject, chosen) != chosen:
            named = f"node {quoted(label.node)} has" if label.node else "these two nodes have"
            raise Invalid(
                f"labels[{row}]: {named} another label earlier in this request. Send one."
            )
    return class_by_subject


def store(
    session: Session, question: Question, given: Mapping[int, int], actor: str, known_classes: int
) -> bool:
    """Those past `known_classes` get back what they had. Returns whether to learn again."""
    learned = record(session, question, given, actor)
    if has_grown := len(question.classes) > known_classes:
        restored = restorable(session, question, Classes(question.classes), known_classes)
        record(session, question, restored, actor, Cause.CLASS_RESTORED)
    return learned or has_grown


def grown(question: Question, labels: Iterable[str], new_classes: Iterable[str] = ()) -> Classes:
    """Add `new_classes`. Until there are two, labels name the classes."""
    classes = Classes(question.classes).extended(new_classes)
    if len(classes.names) < 2:
        classes = classes.extended(labels)
    question.classes = classes.names
    return classes


def restorable(
    session: Session, question: Question, classes: Classes, first_added: int
) -> dict[int, int]:
    """The labels of retired classes that are added again, where nothing has replaced them."""
    query = select(Reopened.node, Reopened.label)
    query = query.filter_by(question_key=question.key, cause=Cause.CLASS_RETIRED)
    found = {
        node: classes.number(label, "add")
        for node, label in session.execute(query)
        if label in classes
    }
    return {node: number for node, number in found.items() if number >= first_added}


def classes_of(session: Session, question: Question, nodes: Iterable[int]) -> dict[int, int]:
    """The settled labels of those nodes that have one."""
    query = select(Label.subject, Label.class_number).filter_by(question_key=question.key)
    return {
        node: number
        for chunk in chunks(nodes)
        for node, number in session.execute(query.where(Label.subject.in_(chunk)))
    }


def describe(session: Session, question: Question, body: DescriptionsUpdate) -> Training:
    question.descriptions = Classes(question.classes).described(body.descriptions)
    return retrain(session, question)


def record(
    session: Session,
    question: Question,
    class_by_subject: Mapping[int, int],
    actor: str,
    cause: Cause = Cause.GIVEN,
) -> bool:
    """Store checked labels. Returns whether any is for training."""
    held_out, own = _held_out(session, question), {"question_key": question.key}
    for subjects in chunks(class_by_subject):
        rows, verdicts = [], dict[int, events.Verdict]()
        for subject in subjects:
            number = class_by_subject[subject]
            purpose = Purpose.AUDIT if subject in held_out else Purpose.TRAINING
            rows.append(own | {"subject": subject, "class_number": number, "purpose": purpose})
            verdicts[subject] = question.classes[number], purpose
        events.write(session, question, verdicts, cause, actor)
        with changing(session, question, subjects):
            session.execute(delete(Label).filter_by(**own).where(Label.subject.in_(subjects)))
            insert_rows(session, Label, rows)
        _settle(session, question, subjects)
        if cause != Cause.VOTED:
            close_votes(session, question, subjects)
    return not held_out.issuperset(class_by_subject)


def record_drawn(session: Session, question: Question, class_by_code: Mapping[int, int]) -> None:
    drawn = {"question_key": question.key, "purpose": Purpose.DRAWN}
    rows = (
        drawn | {"subject": code, "class_number": number} for code, number in class_by_code.items()
    )
    insert_rows(session, Label, rows)


def withdraw(session: Session, question: Question, subjects: list[int], actor: str) -> bool:
    """Returns whether any label was for training."""
    learned = False
    for chunk in chunks(subjects):
        with changing(session, question, chunk):
            learned |= take_away(session, question, chunk, Cause.WITHDRAWN, actor)
        _settle(session, question, chunk)
        close_votes(session, question, chunk)
    return learned


def close_votes(session: Session, question: Question, nodes: list[int]) -> None:
    if not question.is_link:
        own = update(Vote).where(Vote.question_key == question.key, Vote.node.in_(nodes))
        session.execute(own.values(standing=Standing.CLOSED))


def take_away(
    session: Session, question: Question, subjects: list[int], cause: Cause, actor: str
) -> bool:
    """Leave a few thousand subjects unlabelled. Returns whether any label was for training.

    Unless an expert asked for it, they go back to review.
    """
    own = {"question_key": question.key}
    removal = delete(Label).filter_by(**own).where(Label.subject.in_(subjects))
    taken = session.execute(
        removal.returning(Label.subject, Label.class_number, Label.purpose)
    ).all()
    given = {row.subject: (None, row.purpose) for row in taken if row.purpose != Purpose.DRAWN}
    events.write(session, question, given, cause, actor)
    if cause != Cause.WITHDRAWN:
        waiting = update(Reopened).filter_by(**own).where(Reopened.node.in_(subjects))
        session.execute(waiting.values(cause=cause))
        rows = (
            own | {"node": row.subject, "label": question.classes[row.class_number], "cause": cause}
            for row in taken
        )
        insert_rows(session, Reopened, rows)
    return any(row.purpose != Purpose.AUDIT for row in taken)


def _settle(session: Session, question: Question, subjects: list[int]) -> None:
    if not question.is_link:
        own = delete(Reopened).filter_by(question_key=question.key)
        session.execute(own.where(Reopened.node.in_(subjects)))


def _held_out(session: Session, question: Question) -> set[int]:
    """The nodes of an open audit, but for any that had a training label before it was drawn."""
    trained = exists().where(
        is_label_of(question, AuditItem.node),
        Label.purpose == Purpose.TRAINING,
    )
    items = select(AuditItem.node).join(Audit)
    return set(
        session.scalars(items.where(Audit.key == question.key, Audit.closed_at.is_(None), ~trained))
    )


def retrain(session: Session, question: Question, *, afresh: bool = False) -> Training:
    """Queue all that follows from a change in what the models learn from."""
    question.label_version += 1
    if afresh:
        rounds.forget_learning(session, question)
    can_learn = rounds.can_learn(session, question)
    if not can_learn:
        # Whatever is served rests on labels that have now been corrected away.
        promotion.offer(session, question, None)
    jobs.request_queue(session, question)
    jobs.request_quick_model(session, question)
    jobs.request_arrivals(session, question)
    if not can_learn:
        return Training(round=None, reason=rounds.TOO_FEW_CLASSES)
    if question.config["rounds"] == 0:
        return Training(round=None, reason="config.rounds is 0, so only the quick model learns.")
    return Training(
        round=rounds.request_for_labels(session, question, afresh=afresh).id, reason=None
    )
