"""Labels that somebody has looked at again and kept, which are suspect no more."""

from collections.abc import Iterable

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, quoted
from sitgraph.app.labels import events
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.subjects import subjects_of
from sitgraph.app.review.schemas import Confirmation
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Cause, Label, LabelEvent, Question


def confirm(session: Session, question: Question, body: Confirmation, actor: str) -> None:
    """It only adds to the labels' history, so nothing has to learn again."""
    nodes, classes = subjects_of(session, question, body.labels), Classes(question.classes)
    query = select(Label).filter_by(question_key=question.key)
    settled = {
        label.subject: label
        for chunk in chunks(nodes)
        for label in session.scalars(query.where(Label.subject.in_(chunk)))
    }
    verdicts = dict[int, events.Verdict]()
    for row, (node, seen) in enumerate(zip(nodes, body.labels, strict=True)):
        number = classes.number(seen.label, f"labels[{row}].label")
        if node not in settled or settled[node].class_number != number:
            raise Conflict(
                f"labels[{row}]: node {quoted(seen.node or '')} is not labelled "
                f"{quoted(seen.label)} now. Look at its label again."
            )
        verdicts[node] = question.classes[number], settled[node].purpose
    events.write(session, question, verdicts, Cause.CONFIRMED, actor)


def confirmed(session: Session, question: Question, nodes: Iterable[int]) -> set[int]:
    """Those of up to a few thousand nodes whose label nothing has touched since it was kept."""
    latest = (
        select(func.max(LabelEvent.key))
        .where(LabelEvent.question_key == question.key, LabelEvent.subject.in_(nodes))
        .group_by(LabelEvent.subject)
    )
    query = select(LabelEvent.subject).filter_by(cause=Cause.CONFIRMED)
    return set(session.scalars(query.where(LabelEvent.key.in_(latest))))
