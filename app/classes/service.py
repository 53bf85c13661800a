"""Listing classes, previewing a change of them, and making it."""

from collections import Counter

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.classes.plans import Plan, plan
from sitgraph.app.classes.renumbering import renumber
from sitgraph.app.classes.schemas import ClassChange, ClassesChanged, ClassList, ClassState, Touched
from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels import events
from sitgraph.app.labels import service as labels
from sitgraph.app.promotion.service import is_set_of, sets_in_use
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Cause, Label, Prediction, PredictionSet, Question
from sitgraph.app.votes.tally import tally_unsettled
from sitgraph.app.webhooks.events import webhooks_of

_STOPPED = "The classes changed while it ran."


def _counts(session: Session, table: type[Label | Prediction], **owner: int | None) -> Counter[int]:
    query = select(table.class_number, func.count()).filter_by(**owner).group_by(table.class_number)
    return Counter(dict(session.execute(query).all()))


def list_classes(session: Session, question: Question) -> ClassList:
    labelled = _counts(session, Label, question_key=question.key)
    predicted = _counts(session, Prediction, set_key=question.served_key)
    items = [
        ClassState(
            name=name,
            description=question.descriptions.get(name),
            labels=labelled[number],
            predictions=predicted[number],
        )
        for number, name in enumerate(question.classes)
    ]
    return ClassList(items=items)


def preview(session: Session, question: Question, body: ClassChange) -> ClassesChanged:
    return _outcome(session, question, plan(question, body))


def _outcome(session: Session, question: Question, planned: Plan) -> ClassesChanged:
    labelled = _counts(session, Label, question_key=question.key)
    predicted = _counts(session, Prediction, set_key=question.served_key)
    going = {question.classes[number] for number in planned.going}
    rounds = select(PredictionSet.key).where(
        is_set_of(question), PredictionSet.kept, PredictionSet.round_id.is_not(None)
    )
    lost = set(session.scalars(rounds)) - sets_in_use(session, question)
    restorable = labels.restorable(session, question, planned.classes, planned.first_added)
    touched = Touched(
        labels_renamed=sum(labelled[number] for number in planned.renamed),
        labels_merged=sum(labelled[number] for number in planned.merged),
        labels_reopened=sum(labelled[number] for number in planned.retired),
        labels_restored=len(restorable),
        predictions=sum(predicted[number] for number in planned.going),
        webhooks=sum(
            bool(going & {*each.thresholds}) for each in webhooks_of(session, question.key)
        ),
        rounds=len(lost) if planned.renumbers else 0,
    )
    return ClassesChanged(
        classes=planned.classes.names,
        descriptions=planned.descriptions,
        touched=touched,
        round=None,
        reason="This is a preview, and nothing has changed.",
    )


def change(session: Session, question: Question, body: ClassChange, actor: str) -> ClassesChanged:
    planned = plan(question, body)
    reply = _outcome(session, question, planned)
    if planned.going:
        jobs.cancel_running(session, question, _STOPPED)
        _move_thresholds(session, question, planned)
    with changing(session, question, None if planned.going else []):
        _move_labels(session, question, planned, actor)
        if planned.renumbers:
            renumber(session, question, planned)
        question.classes, question.descriptions = planned.classes.names, planned.descriptions
    labels.restore(session, question, planned.first_added, actor)
    tally_unsettled(session, question)
    # A language model answers with the classes' names, so its weights do not outlast one.
    training = labels.retrain(session, question, afresh=bool(planned.going))
    return reply.model_copy(update=dict(training))


def _move_labels(session: Session, question: Question, planned: Plan, actor: str) -> None:
    own = select(Label.subject, Label.class_number, Label.purpose).filter_by(
        question_key=question.key
    )
    heirs = {
        subject: (planned.classes.names[planned.fates[number] or 0], purpose)
        for subject, number, purpose in session.execute(
            own.where(Label.class_number.in_(planned.merged))
        )
    }
    events.write(session, question, heirs, Cause.CLASS_MERGED, actor)
    for nodes in chunks(session.scalars(own.where(Label.class_number.in_(planned.retired))).all()):
        labels.take_away(session, question, nodes, Cause.CLASS_RETIRED, actor)


def _move_thresholds(session: Session, question: Question, planned: Plan) -> None:
    """A class that stays keeps its own, and otherwise takes that of one that joins it."""
    merged_first = sorted(
        range(len(planned.fates)), key=lambda number: number not in planned.merged
    )
    for webhook in webhooks_of(session, question.key):
        webhook.thresholds = {
            planned.classes.names[fate]: webhook.thresholds[name]
            for number in merged_first
            if (name := question.classes[number]) in webhook.thresholds
            and (fate := planned.fates[number]) is not None
        }
