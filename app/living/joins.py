"""Adding and removing what joins nodes: edges, and places in groups."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from sitgraph.app import limits
from sitgraph.app.graphs.content import with_kind
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import Edge, Graph, Membership

# Source, target and kind; and node, kind and name.
EdgeKey = tuple[int, int, int]
Place = tuple[int, int, str]


def kind_number(graph: Graph, name: str) -> int:
    if name not in graph.kinds:
        graph.kinds = with_kind(graph.kinds, name)
    return graph.kinds.index(name)


def edges_between(
    session: Session, graph: Graph, ends: Collection[tuple[int, int]]
) -> Iterator[Any]:
    """The stored edges that have one of these sources with its target."""
    query = select(Edge.number, Edge.source, Edge.target, Edge.kind, Edge.weight)
    for chunk in chunks(sorted(ends)):
        wanted = set(chunk)
        sources, targets = map(set, zip(*chunk, strict=True))
        # Only the source's index is to be used: many nodes reply to one, and few to many.
        near = Edge.graph_key == graph.key, Edge.source.in_(sources), (Edge.target + 0).in_(targets)
        rows = session.execute(query.where(*near)).all()
        yield from (row for row in rows if (row.source, row.target) in wanted)


def delete_edges(session: Session, graph: Graph, numbers: Collection[int]) -> None:
    for chunk in chunks(numbers):
        session.execute(delete(Edge).where(Edge.graph_key == graph.key, Edge.number.in_(chunk)))
    graph.edge_count -= len(numbers)


def upsert_edges(
    session: Session, graph: Graph, weights: Mapping[EdgeKey, float | None], first_new_node: int
) -> list[EdgeKey]:
    """Returns those that changed. A weight of None is the stored one, or else 1."""
    stored: dict[EdgeKey, list[Any]] = {}
    old_ends = {key[:2] for key in weights if max(key[:2]) < first_new_node}
    for row in edges_between(session, graph, old_ends):
        stored.setdefault((row.source, row.target, row.kind), []).append(row)
    changed = {
        key: 1.0 if weight is None else weight
        for key, weight in weights.items()
        if key not in stored or weight not in (None, max(row.weight for row in stored[key]))
    }
    if not changed:
        return []
    last = session.scalar(select(func.max(Edge.number)).filter_by(graph_key=graph.key))
    delete_edges(session, graph, [row.number for key in changed for row in stored.get(key, [])])
    graph.edge_count += len(changed)
    limits.check("edges", graph.edge_count, "edges", "The graph")
    rows = (
        dict(zip(("source", "target", "kind"), key, strict=True))
        | {"graph_key": graph.key, "number": number, "weight": weight}
        for number, (key, weight) in enumerate(changed.items(), 0 if last is None else last + 1)
    )
    insert_rows(session, Edge, rows)
    return list(changed)


def update_places(
    session: Session,
    graph: Graph,
    awaited_by_place: Mapping[Place, bool],
    replaced: Collection[tuple[int, int]],
) -> set[int]:
    """Add these, in place of a node's other groups of a kind where (node, kind) is `replaced`.

    Returns the nodes whose groups changed.
    """
    own = Membership.graph_key == graph.key
    query = select(Membership.node, Membership.kind, Membership.name, Membership.awaited).where(own)
    stored = {
        (node, kind, name): awaited
        for chunk in chunks({each[0] for each in (*awaited_by_place, *replaced)})
        for node, kind, name, awaited in session.execute(query.where(Membership.node.in_(chunk)))
    }
    gone = [
        place
        for place, awaited in stored.items()
        if place[:2] in replaced and place not in awaited_by_place and not awaited
    ]
    for node, kind, name in gone:
        session.execute(delete(Membership).where(own).filter_by(node=node, kind=kind, name=name))
    added = [place for place in awaited_by_place if place not in stored]
    rows = (
        dict(zip(("node", "kind", "name"), place, strict=True))
        | {"graph_key": graph.key, "awaited": awaited_by_place[place]}
        for place in added
    )
    insert_rows(session, Membership, rows)
    return {place[0] for place in (*gone, *added)}


def take_awaiting(session: Session, graph: Graph, ids: Iterable[str]) -> list[Place]:
    """Remove and return the places of the nodes that have waited for parents with these ids."""
    removal = delete(Membership).where(Membership.graph_key == graph.key, Membership.awaited)
    awaiting = removal.returning(Membership.node, Membership.kind, Membership.name)
    return [
        (node, kind, name)
        for chunk in chunks(ids)
        for node, kind, name in session.execute(awaiting.where(Membership.name.in_(chunk)))
    ]
