"""A whole graph as GraphML."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from sitgraph.app.exports.listing import iso, streamed
from sitgraph.app.files.records import WHOLE_OBJECTS
from sitgraph.app.files.xml_stream import ESCAPES_ATTRIBUTE, escaped
from sitgraph.app.tables import Edge, Graph, Label, Membership, Node, Question, is_label_of

_KEYS = {
    "graph": ("name", ESCAPES_ATTRIBUTE),
    "node": ("text", "label", "created_at", *WHOLE_OBJECTS),
    "edge": ("kind", "weight"),
}


def graphml(session: Session, question: Question) -> Iterator[bytes]:
    """Edges always keep their direction, whether or not the model is told of it."""
    keys = "".join(
        f'<key id="{name}" for="{owner}" attr.name="{name}" '
        f'attr.type="{"double" if name == "weight" else "string"}"/>\n'
        for owner, names in _KEYS.items()
        for name in names
    )
    about = _data({"name": question.graph.name, ESCAPES_ATTRIBUTE: "xHHHH"})
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'{keys}<graph edgedefault="directed">{about}\n'
    ).encode()
    yield from _nodes(session, question)
    yield from _edges(session, question.graph)
    yield b"</graph>\n</graphml>\n"


def _nodes(session: Session, question: Question) -> Iterator[bytes]:
    query = (
        select(Node.number, Node.id, Node.text, Node.created_at, Node.features)
        .add_columns(Node.metadata_.label("metadata"))
        .where(Node.graph_key == question.graph_key)
        .order_by(Node.number)
    )
    own_label = is_label_of(question, Node.number)
    query = query.outerjoin(Label, own_label).add_columns(Label.class_number)

    def element(node: Any, ties: Mapping[str, Any]) -> str:
        # The subjects of a link question's labels are pairs.
        is_labelled = node.class_number is not None and not question.is_link
        objects = {"metadata": node.metadata, "features": node.features, **ties}
        values = {
            "text": node.text,
            "label": question.classes[node.class_number] if is_labelled else None,
            "created_at": node.created_at and iso(node.created_at),
        } | {key: json.dumps(one, ensure_ascii=False) for key, one in objects.items() if one}
        return f"<node id={_id(node.id)}>{_data(values)}</node>\n"

    for nodes in streamed(session, query):
        ties = _ties(session, question.graph, nodes[0].number, nodes[-1].number)
        yield "".join(element(node, ties[node.number]) for node in nodes).encode()


def _ties(session: Session, graph: Graph, first: int, last: int) -> dict[int, dict[str, Any]]:
    """Each node's `groups`, and its `parents` that have yet to come. The others are edges."""
    ties = defaultdict[int, dict[str, Any]](dict)
    query = (
        select(Membership.node, Membership.kind, Membership.name, Membership.awaited)
        .where(Membership.graph_key == graph.key, Membership.node.between(first, last))
        .order_by(Membership.node, Membership.kind, Membership.name)
    )
    for node, kind, name, awaited in session.connection().execute(query):
        by_kind = ties[node].setdefault("parents" if awaited else "groups", {})
        by_kind.setdefault(graph.kinds[kind], []).append(name)
    return ties


def _edges(session: Session, graph: Graph) -> Iterator[bytes]:
    source, target = aliased(Node), aliased(Node)
    query = (
        select(source.id, target.id, Edge.kind, Edge.weight)
        .join_from(Edge, source, (source.graph_key == graph.key) & (source.number == Edge.source))
        .join(target, (target.graph_key == graph.key) & (target.number == Edge.target))
        .where(Edge.graph_key == graph.key)
        .order_by(Edge.number)
    )
    kinds = [_data({"kind": kind}) for kind in graph.kinds]
    for edges in streamed(session, query):
        yield "".join(
            f"<edge source={_id(start)} target={_id(end)}>"
            f'{kinds[kind]}<data key="weight">{weight}</data></edge>\n'
            for start, end, kind, weight in edges
        ).encode()


def _id(node: str) -> str:
    return quoteattr(escaped(node))


def _data(values: Mapping[str, str | None]) -> str:
    # A parser would turn a plain CR into a line feed.
    return "".join(
        f'<data key="{key}">{escape(escaped(value))}</data>'.replace("\r", "&#13;")
        for key, value in values.items()
        if value is not None
    )
