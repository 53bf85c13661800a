"""Reading what the live lane last chose, less whatever has been labelled since."""

from itertools import chain, zip_longest

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.audits import service as audits
from sitgraph.app.errors import Conflict, Invalid
from sitgraph.app.graphs.nodes import nodes_by_number
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.service import classes_of
from sitgraph.app.review.availability import Availability
from sitgraph.app.review.confirmations import confirmed
from sitgraph.app.review.schemas import (
    Ordering,
    Queue,
    QueueItem,
    QueueRequest,
    SuspectLabel,
    SuspectLabels,
)
from sitgraph.app.tables import Cause, Label, Purpose, Question, Reopened, Review

_AUDITED = "Drawn at random for the audit."
_BEGUN = "It has some of its votes."
# Of the nodes that are begun, and of those that are reopened.
_MAX_URGENT = 1000
_REOPENED: dict[str, str] = {
    Cause.TEXT_EDITED: "It was labelled {}, and its text has been edited since.",
    Cause.CLASS_RETIRED: "It was labelled {} until that class was retired.",
}


def queue(session: Session, question: Question, request: QueueRequest, reviewer: str) -> Queue:
    # The lead changes with each label, so that one item at a time alternates too.
    labels = session.scalar(select(func.count()).where(Label.question_key == question.key)) or 0
    available = Availability(session, question, reviewer)
    reasons = in_order(session, question, request, available, audit_leads=labels % 2 == 0)
    numbers = list(reasons)[: request.limit]
    nodes = nodes_by_number(session, question, numbers)
    items = [
        QueueItem(
            node=nodes[number].id,
            text=nodes[number].text,
            metadata=nodes[number].metadata_,
            purpose=Purpose.AUDIT if reasons[number] == _AUDITED else Purpose.TRAINING,
            reason=reasons[number],
        )
        for number in numbers
    ]
    is_stale = _is_stale(question, session.get(Review, question.key))
    return Queue(stale=request.chosen_order != "audit" and is_stale, items=items)


def in_order(
    session: Session,
    question: Question,
    request: Ordering,
    available: Availability,
    *,
    audit_leads: bool,
) -> dict[int, str]:
    """The nodes to label, each with its reason."""
    order = request.chosen_order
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
        urgent = dict.fromkeys(available.begun(_MAX_URGENT), _BEGUN) | _reopened(session, question)
        reasons = urgent | reasons | urgent
    audited = dict.fromkeys(audits.waiting(session, question), _AUDITED)
    lists = [available.among(node for node in reasons if node not in audited)]
    if order in ("useful", "audit"):
        lists.insert(0 if audit_leads else 1, available.among(audited))
    turns = chain.from_iterable(zip_longest(*lists))
    return {node: audited.get(node) or reasons[node] for node in turns if node is not None}


def _reopened(session: Session, question: Question) -> dict[int, str]:
    query = select(Reopened).filter_by(question_key=question.key).order_by(Reopened.node)
    return {
        each.node: _REOPENED[each.cause].format(each.label)
        for each in session.scalars(query.limit(_MAX_URGENT))
    }


def suspects(session: Session, question: Question, limit: int) -> SuspectLabels:
    review = session.get(Review, question.key)
    found = review.suspects if review else []
    current = classes_of(session, question, [suspect["node"] for suspect in found])
    kept = confirmed(session, question, current)
    found = [
        suspect
        for suspect in found
        if current.get(suspect["node"]) == suspect["given"] and suspect["node"] not in kept
    ][:limit]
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
