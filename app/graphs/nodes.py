"""Looking up any number of nodes by their ids or their numbers."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import func, select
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


def numbers_of(session: Session, question: Question, ids: Collection[str]) -> list[int]:
    numbers = numbers_by_id(session, question, ids)
    if unknown := [node_id for node_id in ids if node_id not in numbers]:
        raise NotFound(f"There is no node {quoted(unknown[0])} in {quoted(question.graph.name)}.")
    return [numbers[node_id] for node_id in ids]


def number_of(session: Session, question: Question, node_id: str) -> int:
    return numbers_of(session, question, [node_id])[0]


def nodes_by_number(
    session: Session, question: Question, numbers: Iterable[int]
) -> dict[int, Node]:
    return _look_up(session, question, Node.number, numbers, Node)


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


def excerpts(
    session: Session, question: Question, numbers: Iterable[int], characters: int
) -> dict[int, Any]:
    """Each node's `id`, and the start of its `text`."""
    start = func.substr(Node.text, 1, characters).label("text")
    return _look_up(session, question, Node.number, numbers, Bundle("excerpt", Node.id, start))


def _look_up(
    session: Session,
    question: Question,
    by: InstrumentedAttribute[Any],
    values: Iterable[Any],
    wanted: InstrumentedAttribute[Any] | Bundle[Any] | type[Node],
) -> dict[Any, Any]:
    query = select(by, wanted).where(Node.graph_key == question.graph_key)
    return {
        key: value
        for chunk in chunks(set(values))
        for key, value in session.execute(query.where(by.in_(chunk)))
    }
