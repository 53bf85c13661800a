"""Reading what the live lane last chose, less whatever has been labelled since."""

from itertools import chain, zip_longest

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.audits import service as audits
from sitgraph.app.errors import Conflict, Invalid
from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.graphs.service import nodes_by_number
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.service import classes_of
from sitgraph.app.review.schemas import Queue, QueueItem, QueueRequest, SuspectLabel, SuspectLabels
from sitgraph.app.tables import Cause, Label, Purpose, Question, Reopened, Review

_AUDITED = "Drawn at random for the audit."
_REOPENED: dict[str, str] = {
    Cause.TEXT_EDITED: "It was labelled {}, and its text has been edited since.",
    Cause.CLASS_RETIRED: "It was labelled {} until that class was retired.",
}


def queue(session: Session, question: Question, request: QueueRequest) -> Queue:
    order = request.order or ("useful" if request.class_name is None else "likely")
    if (order == "likely") != (request.class_name is not None):
        raise Invalid("class: order=likely needs a class, and the other orders take none.")
    if order == "audit" and not audits.open_audit(session, question):
        raise Conflict("No audit is open. POST /graphs/{graph}/audit starts one.")
    key: str = order
    if request.class_name is not None:
        key = str(Classes(question.classes).number(request.class_name, "class"))

    review = session.get(Review, question.key)
    reasons: dict[int, str] = dict(review.queues.get(key, [])) if review else {}
    if order == "useful":
        reopened = _reopened(session, question, request.limit)
        reasons = reopened | reasons | reopened
    waiting = audits.waiting(session, question)
    taken = {*classes_of(session, question, reasons), *waiting}
    present = text_versions(session, question, reasons)
    numbers = [node for node in reasons if node in present and node not in taken]
    if order in ("useful", "audit"):
        numbers = _in_turns(session, question, numbers, waiting)
    numbers = numbers[: request.limit]

    nodes, audited = nodes_by_number(session, question, numbers), set(waiting)
    items = [
        QueueItem(
            node=nodes[number].id,
            text=nodes[number].text,
            metadata=nodes[number].metadata_,
            purpose=Purpose.AUDIT if number in audited else Purpose.TRAINING,
            reason=_AUDITED if number in audited else reasons[number],
        )
        for number in numbers
    ]
    return Queue(stale=order != "audit" and _is_stale(question, review), items=items)


def _reopened(session: Session, question: Question, limit: int) -> dict[int, str]:
    query = select(Reopened).filter_by(question_key=question.key).order_by(Reopened.node)
    return {
        each.node: _REOPENED[each.cause].format(each.label)
        for each in session.scalars(query.limit(limit))
    }


def _in_turns(
    session: Session, question: Question, chosen: list[int], audited: list[int]
) -> list[int]:
    """The lead changes with each label, so that one item at a time alternates too."""
    labels = session.scalar(select(func.count()).where(Label.question_key == question.key)) or 0
    turns = zip_longest(chosen, audited) if labels % 2 else zip_longest(audited, chosen)
    return [node for node in chain.from_iterable(turns) if node is not None]


def suspects(session: Session, question: Question, limit: int) -> SuspectLabels:
    review = session.get(Review, question.key)
    found = review.suspects if review else []
    current = classes_of(session, question, [suspect["node"] for suspect in found])
    found = [suspect for suspect in found if current.get(suspect["node"]) == suspect["given"]][
        :limit
    ]
    nodes = nodes_by_number(session, question, [suspect["node"] for suspect in found])
    items = [
        SuspectLabel(
            node=nodes[suspect["node"]].id,
            text=nodes[suspect["node"]].text,
            label=question.classes[suspect["given"]],
            probability=suspect["given_probability"],
            suggested=question.classes[suspect["suggested"]],
            suggested_probability=suspect["suggested_probability"],
        )
        for suspect in found
    ]
    return SuspectLabels(stale=_is_stale(question, review), items=items)


def _is_stale(question: Question, review: Review | None) -> bool:
    return review is None or review.label_version < question.label_version
