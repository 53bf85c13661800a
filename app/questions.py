"""The one way from a request or a job to a question, which settles who sees it and who waits.

A transaction that writes takes its graph's lock before it reads anything else of it. So the
writers of one graph take turns on PostgreSQL, as all writers do on SQLite, and cannot deadlock.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session, contains_eager

from sitgraph.app.tables import FIRST_QUESTION, Graph, Question


def visible[Q: Select[*tuple[Any, ...]]](session: Session, query: Q) -> Q:
    """`query`, which joins the graphs, for only those that this session's token may know of."""
    return among(session.info["graphs"], query)


def among[Q: Select[*tuple[Any, ...]]](graphs: Sequence[str] | None, query: Q) -> Q:
    return query if graphs is None else query.where(Graph.id.in_(graphs))


def chosen(session: Session) -> str:
    """The name of the question that the request is about."""
    return session.info.get("question") or FIRST_QUESTION


def find(session: Session, condition: ColumnElement[bool]) -> Question | None:
    query = select(Question).join(Graph).options(contains_eager(Question.graph))
    query = visible(session, query).where(condition).order_by(Question.key)
    if session.info.get("writes"):
        # The question too, or one that changed during the wait would be read as it was.
        query = query.with_for_update(of=[Graph, Question])
    if question := session.scalar(query):
        session.info["graph"] = question.graph.id
    return question


def lock(session: Session, key: int) -> Question | None:
    return find(session, Question.key == key)


def all_of(session: Session, graph: Graph) -> Sequence[Question]:
    query = select(Question).filter_by(graph_key=graph.key)
    return session.scalars(query.order_by(Question.key)).all()
