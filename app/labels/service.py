"""Recording and withdrawing labels, and starting the work that they call for."""

from collections.abc import Iterable, Mapping

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels import events
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import DescriptionsUpdate, Training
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


def restore(session: Session, question: Question, first_added: int, actor: str) -> None:
    """The classes from `first_added` on get back the labels that they had when they retired."""
    restored = restorable(session, question, Classes(question.classes), first_added)
    record(session, question, restored, actor, Cause.CLASS_RESTORED)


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
    learned, own = False, {"question_key": question.key}
    for subjects in chunks(class_by_subject):
        held_out = _held_out(session, question, subjects)
        learned |= len(held_out) < len(subjects)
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
        _stop_waiting(session, question, subjects)
        if cause != Cause.VOTED:
            close_votes(session, question, subjects)
    return learned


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
        _stop_waiting(session, question, chunk)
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


def _stop_waiting(session: Session, question: Question, subjects: list[int]) -> None:
    if not question.is_link:
        own = delete(Reopened).filter_by(question_key=question.key)
        session.execute(own.where(Reopened.node.in_(subjects)))


def _held_out(session: Session, question: Question, nodes: list[int]) -> set[int]:
    """Those that an open audit has drawn, but for any that had a training label before that."""
    if question.is_link:
        return set()
    trained = exists().where(
        is_label_of(question, AuditItem.node),
        Label.purpose == Purpose.TRAINING,
    )
    items = select(AuditItem.node).join(Audit).where(AuditItem.node.in_(nodes))
    return set(
        session.scalars(items.where(Audit.key == question.key, Audit.closed_at.is_(None), ~trained))
    )


def retrain_if(session: Session, question: Question, learned: bool) -> Training:
    return retrain(session, question) if learned else NOTHING_NEW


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
