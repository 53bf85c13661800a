"""Nodes' metadata as columns, which each database takes apart in its own way.

Groups count as well, since an upload's column of authors or threads is kept only as those.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Text, exists, func, select, true, type_coerce
from sqlalchemy.orm import Session

from sitgraph.app.search.patterns import literal_glob, matches
from sitgraph.app.search.schemas import MetadataColumn, MetadataColumns
from sitgraph.app.storage.postgres import is_postgres
from sitgraph.app.tables import Graph, Membership, Node, Question

_MAX_COLUMNS, _SAMPLED_NODES, _MAX_EXAMPLES, _MAX_EXAMPLE_CHARACTERS = 200, 2000, 20, 100
_NOT_SINGLE = ("array", "object", "null")


def has_value(session: Session, graph: Graph, column: str, value: str) -> ColumnElement[bool]:
    in_metadata = _in_metadata(session, column, value)
    if column not in graph.kinds:
        return in_metadata
    members = select(Membership.node).where(
        _of(graph),
        Membership.kind == graph.kinds.index(column),
        matches(session, Membership.name, value, whole=True),
    )
    return in_metadata | Node.number.in_(members)


def _in_metadata(session: Session, column: str, value: str) -> ColumnElement[bool]:
    """A number or a truth value counts as the text that JSON has for it."""
    if is_postgres(session):
        cell = Node.metadata_[column]
        is_equal = matches(session, cell.as_string(), value, whole=True)
        return is_equal & func.json_typeof(cell).not_in(_NOT_SINGLE)
    cells = _cells(session)
    is_equal = (cells.c.type == "text") & matches(session, cells.c.value, value, whole=True)
    if _is_number_or_truth(spelt := value.lower()):
        # SQLite rounds long numbers, so their digits are looked for in the stored JSON.
        entry = literal_glob(f"{json.dumps(column)}: {spelt}")
        is_spelt = type_coerce(Node.metadata_, Text).bool_op("GLOB")(f"*{entry}[,}}]*")
        is_equal |= (cells.c.value == func.json_extract(spelt, "$")) & is_spelt
    return exists().where(cells.c.key == column, is_equal)


def columns(session: Session, question: Question) -> MetadataColumns:
    graph, cells = question.graph, _cells(session)
    json_type = func.json_typeof(cells.c.value) if is_postgres(session) else cells.c.type
    keys = select(cells.c.key, func.count()).join_from(Node, cells, true()).group_by(cells.c.key)
    keys = keys.where(Node.graph_key == graph.key, json_type.not_in(_NOT_SINGLE))
    kinds = select(Membership.kind, func.count()).where(_of(graph)).group_by(Membership.kind)
    counts = Counter[str](dict(session.execute(keys).all()))
    counts.update({graph.kinds[kind]: count for kind, count in session.execute(kinds)})

    values = defaultdict[str, Counter[str]](Counter)
    for name, value in _newest_values(session, graph):
        if 0 < len(value) <= _MAX_EXAMPLE_CHARACTERS:
            values[name][value] += 1
    return MetadataColumns(
        items=[
            MetadataColumn(name=name, examples=_commonest(values[name], _MAX_EXAMPLES))
            for name in _commonest(counts, _MAX_COLUMNS)
        ]
    )


def _commonest(counts: Counter[str], limit: int) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:limit]


def _of(graph: Graph) -> ColumnElement[bool]:
    return (Membership.graph_key == graph.key) & ~Membership.awaited


def _cells(session: Session) -> Any:
    names = ("key", "value") if is_postgres(session) else ("key", "value", "type")
    return func.json_each(Node.metadata_).table_valued(*names)


def _is_number_or_truth(text: str) -> bool:
    try:
        value = json.loads(text)
        return isinstance(value, int | float) and json.dumps(value, allow_nan=False) == text
    except ValueError, RecursionError:
        return False


def _newest_values(session: Session, graph: Graph) -> Iterator[tuple[str, str]]:
    query = select(Node.number, Node.metadata_).filter_by(graph_key=graph.key)
    newest = session.execute(query.order_by(Node.number.desc()).limit(_SAMPLED_NODES)).all()
    for _, metadata in newest:
        for name, value in (metadata or {}).items():
            if isinstance(value, str | int | float):
                yield name, value if isinstance(value, str) else json.dumps(value)
    if newest:
        groups = select(Membership.kind, Membership.name).where(_of(graph))
        for kind, name in session.execute(groups.where(Membership.node >= newest[-1].number)):
            yield graph.kinds[kind], name
