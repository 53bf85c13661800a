"""Nodes are scanned. An index would hold copies of their texts, which an erasure must reach."""

from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, func, select
from sqlalchemy.orm import Session, aliased

from sitgraph.app.search.metadata import has_value
from sitgraph.app.search.patterns import matches
from sitgraph.app.search.schemas import Matches, NodeFilter
from sitgraph.app.tables import Node, Question


def is_sought(session: Session, question: Question, sought: NodeFilter) -> ColumnElement[bool]:
    conditions: list[ColumnElement[bool]] = []
    if text := sought.search:
        conditions.append((Node.id == text) | matches(session, Node.text, text, whole=False))
    for column, value in (sought.metadata or {}).items():
        conditions.append(has_value(session, question.graph, column, value))
    # Hidden from PostgreSQL's planner, which expects a pattern to match once, and would then read
    # all labels again for each match.
    hidden = (case((condition, 1)).is_not(None) for condition in conditions)
    return and_(_in_graph(question, sought.id), *hidden)


def _in_graph(question: Question, ids: list[str]) -> ColumnElement[bool]:
    """The graph's nodes, or those of them with `ids`."""
    if not ids:
        return Node.graph_key == question.graph_key
    # As a subquery, or SQLite walks the whole graph in order to avoid sorting a few rows.
    named = aliased(Node)
    numbers = select(named.number).where(named.graph_key == question.graph_key, named.id.in_(ids))
    return (Node.graph_key == question.graph_key) & Node.number.in_(numbers)


def count(session: Session, query: Select[*tuple[Any, ...]]) -> Matches:
    return Matches(count=session.scalar(query.with_only_columns(func.count(Node.number))))
