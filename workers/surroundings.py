"""Reading what new nodes are joined to, and what is served for it. Nothing else is touched."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from sqlalchemy import Integer, String, cast, column, func, select, union, values
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.living.joins import Place
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Edge, Membership, Prediction, Question
from sitgraph_core.graph import Graph, Groups
from sitgraph_core.local import MAX_GROUP_MATES, Arrivals

# Source, target, kind and weight; and node, kind and name.
Link = tuple[int, int, int, float]
Joins = tuple[list[Link], list[Place]]


def stored_joins(session: Session, question: Question, nodes: list[int]) -> Joins:
    edges = select(Edge.number, Edge.source, Edge.target, Edge.kind, Edge.weight)
    edges = edges.filter_by(graph_key=question.graph_key)
    either = union(*(edges.where(end.in_(nodes)) for end in (Edge.source, Edge.target)))
    places = select(Membership.node, Membership.kind, Membership.name).where(
        Membership.graph_key == question.graph_key, Membership.node.in_(nodes)
    )
    return (
        sorted(
            (source, target, kind, weight)
            for _, source, target, kind, weight in session.execute(either)
        ),
        sorted((node, kind, name) for node, kind, name in session.execute(places)),
    )


def surround(
    session: Session,
    question: Question,
    nodes: Sequence[Any],
    text_vectors: Tensor,
    joins: Joins,
    num_classes: int,
) -> tuple[Arrivals, Tensor]:
    """Also returns the number of each node in them. One without a prediction is left out."""
    (links, places), rows = joins, {node.number: row for row, node in enumerate(nodes)}
    groups = {group: at for at, group in enumerate(dict.fromkeys(place[1:] for place in places))}
    last_node = max(*rows, last_scored(session, question))
    places = sorted({*places, *_mates(session, question, groups, last_node)})
    near = {*(end for link in links for end in link[:2]), *(place[0] for place in places)}
    known = _served(session, question, near - rows.keys(), num_classes)
    rows |= {node: row for row, node in enumerate(known, len(rows))}

    edges = torch.tensor(
        [(rows[a], rows[b], *rest) for a, b, *rest in links if a in rows and b in rows],
        dtype=torch.double,
    ).view(-1, 4)
    members = [
        (rows[node], groups[kind, name], kind) for node, kind, name in places if node in rows
    ]
    graph = Graph(
        texts=[node.text for node in nodes],
        text_vectors=text_vectors,
        edge_index=edges[:, :2].long().T.contiguous(),
        edge_weight=edges[:, 3],
        features=[node.features or {} for node in nodes],
        directed=question.config["directed"],
        kinds=question.graph.kinds,
        edge_kind=edges[:, 2].long(),
        groups=Groups(*torch.tensor(members).T.contiguous()) if members else None,
    )
    probabilities = np.frombuffer(b"".join(known.values()), "<f4").reshape(-1, num_classes)
    return Arrivals(graph, torch.tensor(probabilities)), torch.tensor(list(rows))


def _mates(
    session: Session, question: Question, groups: Collection[tuple[int, str]], last_node: int
) -> list[Place]:
    """The latest few of each group. Those after `last_node` may have no prediction yet."""
    found = []
    for chunk in chunks(groups):
        wanted = values(column("kind", Integer), column("name", String)).data(chunk).cte("wanted")
        latest = (
            select(Membership.node)
            .filter_by(graph_key=question.graph_key, name=wanted.c.name, kind=wanted.c.kind)
            .where(Membership.node <= last_node)
            .order_by(Membership.node.desc())
            .limit(MAX_GROUP_MATES)
            .correlate(wanted)
            .subquery()
        )
        # As one value for each group, which leaves a database no way but to go group by group.
        joined = select(func.aggregate_strings(cast(latest.c.node, String), " ")).scalar_subquery()
        for kind, name, members in session.execute(select(wanted.c.kind, wanted.c.name, joined)):
            found += [(int(node), kind, name) for node in (members or "").split()]
    return found


def last_scored(session: Session, question: Question) -> int:
    return (
        session.scalar(select(func.max(Prediction.node)).filter_by(set_key=question.served_key))
        or 0
    )


def _served(
    session: Session, question: Question, nodes: set[int], num_classes: int
) -> dict[int, bytes]:
    query = select(Prediction.node, Prediction.probabilities).filter_by(set_key=question.served_key)
    return {
        node: packed
        for chunk in chunks(sorted(nodes))
        for node, packed in sorted(session.execute(query.where(Prediction.node.in_(chunk))))
        # One that was lent may be over other classes.
        if len(packed) == 4 * num_classes
    }
