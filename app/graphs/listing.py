"""Pages of a graph's nodes and edges."""

from typing import Any

from sqlalchemy import Select, select, union
from sqlalchemy.orm import Session, aliased

from sitgraph.app.graphs.nodes import number_of
from sitgraph.app.graphs.schemas import EdgesRequest, EdgeState, NodesRequest, NodeState
from sitgraph.app.pages import Page, page
from sitgraph.app.search.schemas import NodeFilter
from sitgraph.app.search.service import is_sought
from sitgraph.app.tables import Edge, Label, Membership, Node, Question, is_label_of


def matching(session: Session, question: Question, sought: NodeFilter) -> Select[*tuple[Any, ...]]:
    """Each node's settled label. The caller adds the columns that it needs."""
    return (
        select(Label.class_number)
        .select_from(Node)
        .outerjoin(Label, is_label_of(question, Node.number))
        .where(is_sought(session, question, sought))
    )


def list_nodes(session: Session, question: Question, request: NodesRequest) -> Page[NodeState]:
    query = matching(session, question, request).add_columns(Node)
    groups: dict[int, dict[str, list[str]]] = {}

    def convert(row: Any) -> NodeState:
        node = row.Node
        state = NodeState(
            id=node.id,
            text=node.text,
            label=question.class_name(row.class_number),
            features=node.features,
            metadata=node.metadata_,
            created_at=node.created_at,
            text_version=node.text_version,
            groups={},
        )
        groups[node.number] = state.groups
        return state

    found = page(session, query, Node.number, request, convert)
    memberships = select(Membership.node, Membership.kind, Membership.name).where(
        Membership.graph_key == question.graph_key, Membership.node.in_(groups), ~Membership.awaited
    )
    for node, kind, name in sorted(session.execute(memberships)):
        groups[node].setdefault(question.graph.kinds[kind], []).append(name)
    return found


def list_edges(session: Session, question: Question, request: EdgesRequest) -> Page[EdgeState]:
    graph = question.graph
    query = select(Edge.kind, Edge.weight).where(Edge.graph_key == graph.key)
    for end in (Edge.source, Edge.target):
        named = aliased(Node)
        query = query.join(named, (named.graph_key == graph.key) & (named.number == end))
        query = query.add_columns(named.id.label(end.key))
    if request.node is not None:
        node = number_of(session, question, request.node)
        own = select(aliased(Edge).number).filter_by(graph_key=graph.key)
        query = query.where(
            Edge.number.in_(union(own.filter_by(source=node), own.filter_by(target=node)))
        )

    def convert(row: Any) -> EdgeState:
        return EdgeState(**dict(row._mapping, kind=graph.kinds[row.kind]))

    return page(session, query, Edge.number, request, convert)
