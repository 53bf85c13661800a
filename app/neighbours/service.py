"""Choosing a node's neighbours from a bounded number of its edges and groups."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.content import REPLY
from sitgraph.app.graphs.nodes import excerpts, number_of
from sitgraph.app.labels.service import classes_of
from sitgraph.app.neighbours.schemas import Neighbour, Neighbourhood, NeighboursRequest, Tie
from sitgraph.app.tables import Edge, Graph, Membership, Question

_MAX_TIES, _MAX_GROUPS, _MAX_CHARACTERS = 100, 8, 2000
_TO_PARENT = Tie(kind=REPLY, way="to")


def around(session: Session, question: Question, request: NeighboursRequest) -> Neighbourhood:
    graph = question.graph
    ties = _ties(session, graph, number_of(session, question, request.node))
    labels = classes_of(session, question, ties)
    ranked = sorted(ties, key=lambda node: (_TO_PARENT not in ties[node], node not in labels))
    shown = ranked[: request.limit]

    starts = excerpts(session, question, shown, _MAX_CHARACTERS + 1)
    items = [
        Neighbour(
            node=starts[node].id,
            text=_shortened(starts[node].text),
            label=question.class_name(labels.get(node)),
            ties=ties[node],
        )
        for node in shown
    ]
    among = select(Edge.source, Edge.target).where(
        Edge.graph_key == graph.key, Edge.source.in_(shown), Edge.target.in_(shown)
    )
    return Neighbourhood(
        items=items,
        more=len(ranked) > len(shown),
        edges=sorted(list(map(shown.index, ends)) for ends in session.execute(among.distinct())),
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "…"


def _ties(session: Session, graph: Graph, node: int) -> dict[int, list[Tie]]:
    sources = []
    for way, own, other in (("to", Edge.source, Edge.target), ("from", Edge.target, Edge.source)):
        sources.append(
            (way, select(other, Edge.kind).where(Edge.graph_key == graph.key, own == node))
        )
    groups = select(Membership.name, Membership.kind).filter_by(graph_key=graph.key, node=node)
    for name, kind in session.execute(groups.limit(_MAX_GROUPS)).all():
        members = select(Membership.node, Membership.kind)
        sources.append(("group", members.filter_by(graph_key=graph.key, name=name, kind=kind)))

    ties = defaultdict[int, list[Tie]](list)
    for way, query in sources:
        for neighbour, kind in session.execute(query.limit(_MAX_TIES)):
            tie = Tie(kind=graph.kinds[kind], way=way)
            if neighbour != node and tie not in ties[neighbour]:
                ties[neighbour].append(tie)
    return ties
