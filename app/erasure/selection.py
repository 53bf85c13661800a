"""Which nodes an erasure means. One that could match nothing is refused, not passed over."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, func, literal, select
from sqlalchemy.orm import Session

from sitgraph.app.erasure.schemas import Erasure
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.table import column_name
from sitgraph.app.graphs.content import AUTHOR, ENGAGEMENT, MENTION
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.storage.bulk import CHUNK_ROWS, chunks
from sitgraph.app.tables import Graph, Membership, Node, Question

_MAX_LISTED = 12


def selected(session: Session, question: Question, body: Erasure) -> set[int]:
    if not (body.nodes or body.people or body.metadata or body.before):
        raise Invalid("Say what to erase, with `nodes`, `people`, `metadata` or `before`.")
    graph, found = question.graph, set(numbers_by_id(session, question, body.nodes).values())
    for people in chunks(body.people):
        found.update(
            session.scalars(select(Membership.node).where(in_groups(graph, people, AUTHOR)))
        )
    if body.people or body.metadata:
        found |= _by_metadata(session, graph, body)
    if body.before:
        uploaded = literal(graph.created_at, Node.created_at.type)
        is_old = func.coalesce(Node.created_at, Node.added_at, uploaded) < body.before
        found.update(
            session.scalars(select(Node.number).where(Node.graph_key == graph.key, is_old))
        )
    return found


def in_groups(graph: Graph, names: list[str], *kinds: str) -> ColumnElement[bool]:
    numbers = [number for number, kind in enumerate(graph.kinds) if kind in kinds]
    own = (Membership.graph_key == graph.key) & Membership.kind.in_(numbers)
    return own & Membership.name.in_(names)


def _by_metadata(session: Session, graph: Graph, body: Erasure) -> set[int]:
    """Compared here, since the databases' own JSON functions miss some keys and values."""
    wanted = {(column_name(name), value) for name, value in body.metadata.items()}
    authors, found, columns = {(AUTHOR, person) for person in body.people}, set(), set[str]()
    for node, cells in _metadata(session, graph):
        columns.update(name for name, _ in cells)
        if cells & authors or (wanted and wanted <= cells):
            found.add(node)
    if unknown := sorted({name for name, _ in wanted} - columns):
        listed = ", ".join(map(quoted, sorted(columns)[:_MAX_LISTED])) or "none"
        raise Invalid(f"metadata: no node has {quoted(unknown[0])}. They have {listed}.")
    if authors and AUTHOR not in columns and not {AUTHOR, ENGAGEMENT, MENTION} & {*graph.kinds}:
        raise Invalid(
            "people: no node has an `author`, as a group or as metadata. Select their nodes by "
            "`metadata` or by `nodes`."
        )
    return found


def _metadata(session: Session, graph: Graph) -> Iterator[tuple[int, set[tuple[str, str]]]]:
    query = select(Node.number, Node.metadata_).filter_by(graph_key=graph.key)
    query = query.where(Node.metadata_.is_not(None)).execution_options(yield_per=CHUNK_ROWS)
    for node, metadata in session.execute(query):
        yield node, {(column_name(name), _spelt(value)) for name, value in (metadata or {}).items()}


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
