"""Reading the feed, and the history of a node."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.service import question_of
from sitgraph.app.history.schemas import (
    Feed,
    FeedItem,
    FeedRequest,
    NodeHistory,
    ServedAnswer,
    TextVersion,
)
from sitgraph.app.labels import events
from sitgraph.app.pages import page
from sitgraph.app.predictions.service import locate
from sitgraph.app.tables import Node, OldText, Question, Serving, Tenure, is_node

_ANSWER = ("since", "label", "confidence", "source", "model", "text_version")


def _answer(serving: Serving) -> dict[str, Any]:
    return {name: getattr(serving, name) for name in _ANSWER} | {"round": serving.round_id}


def feed(session: Session, question: Question, request: FeedRequest) -> Feed:
    """Only answers that still stand, so a reader who is far behind reads each node once."""
    own = (Serving.question_key == question.key) & Serving.until.is_(None)
    end = 1 + (session.scalar(select(func.max(Serving.key)).where(own)) or 0)
    if request.cursor is None and request.start == "now":
        return Feed(items=[], next=end, more=False)
    # PostgreSQL would join all the answers to their nodes, and only then take a page.
    node_id = select(Node.id).where(is_node(question, Serving.node)).scalar_subquery()
    query = select(Serving, node_id.label("id")).where(own)
    found = page(
        session, query, Serving.key, request, lambda row: FeedItem(node=row.id, **_answer(row[0]))
    )
    return Feed(
        items=found.items,
        next=found.next or max(end, request.cursor or 0),
        more=found.next is not None,
    )


def node_history(session: Session, node_id: str, graph_id: str | None) -> NodeHistory:
    found = locate(session, node_id, graph_id)
    question = question_of(session, found.graph)
    node = session.get_one(Node, (question.graph_key, found.number))
    old = select(OldText).filter_by(graph_key=node.graph_key, node=node.number)
    servings = select(Serving).filter_by(question_key=question.key, node=node.number)
    tenures = select(Tenure).filter_by(question_key=question.key).order_by(Tenure.key)
    of_rounds = session.scalars(tenures).all()

    def upheld_by(serving: Serving) -> list[str]:
        if serving.source in (None, "expert"):
            return []
        return [
            tenure.round_id
            for tenure in of_rounds
            if serving.since < tenure.since
            and (serving.until is None or tenure.since < serving.until)
        ]

    return NodeHistory(
        node=node.id,
        texts=[
            TextVersion(version=each.text_version, text=each.text)
            for each in (*session.scalars(old.order_by(OldText.text_version)), node)
        ],
        served=[
            ServedAnswer(until=each.until, upheld_by=upheld_by(each), **_answer(each))
            for each in sorted(session.scalars(servings), key=lambda each: each.key)
        ],
        labels=events.of_node(session, question, node.number),
    )
