"""Looking up any number of nodes by their ids or their numbers."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Bundle, InstrumentedAttribute, Session

from sitgraph.app.errors import NotFound, quoted
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Node, Question

_TEXT_IDENTITY: Bundle[Any] = Bundle("text", Node.text_hash, Node.text_version)


def numbers_by_id(session: Session, question: Question, ids: Iterable[str]) -> dict[str, int]:
    """Ids that the graph lacks are left out."""
    return _look_up(session, question, Node.id, ids, Node.number)


def text_hashes(session: Session, question: Question, ids: Iterable[str]) -> dict[str, bytes]:
    return _look_up(session, question, Node.id, ids, Node.text_hash)


def number_of(session: Session, question: Question, node_id: str) -> int:
    if (number := numbers_by_id(session, question, [node_id]).get(node_id)) is None:
        raise NotFound(f"There is no node {quoted(node_id)} in {quoted(question.graph.name)}.")
    return number


def ids_by_number(session: Session, question: Question, numbers: Iterable[int]) -> dict[int, str]:
    return _look_up(session, question, Node.number, numbers, Node.id)


def hashes_and_versions(
    session: Session, question: Question, numbers: Iterable[int]
) -> dict[int, Any]:
    return _look_up(session, question, Node.number, numbers, _TEXT_IDENTITY)


def text_versions(session: Session, question: Question, numbers: Iterable[int]) -> dict[int, int]:
    return _look_up(session, question, Node.number, numbers, Node.text_version)


def texts(session: Session, question: Question, numbers: Iterable[int]) -> dict[int, str]:
    return _look_up(session, question, Node.number, numbers, Node.text)


def _look_up(
    session: Session,
    question: Question,
    by: InstrumentedAttribute[Any],
    values: Iterable[Any],
    wanted: InstrumentedAttribute[Any] | Bundle[Any],
) -> dict[Any, Any]:
    query = select(by, wanted).where(Node.graph_key == question.graph_key)
    return {
        key: value
        for chunk in chunks(set(values))
        for key, value in session.execute(query.where(by.in_(chunk)))
    }
