"""Removing nodes with all that hangs on them, and edges."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.audits.service import leave_out
from sitgraph.app.erasure.purging import drop_unused_vectors
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.living import joins, versions
from sitgraph.app.living.schemas import Deleted, Deletion, EdgeName
from sitgraph.app.promotion.service import is_set_of
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import (
    Edge,
    Graph,
    ItemLease,
    Job,
    Label,
    LabelEvent,
    Membership,
    Node,
    OldText,
    Prediction,
    PredictionSet,
    PseudoLabel,
    Question,
    Reopened,
    Round,
    Serving,
    Vote,
)
from sitgraph_core.links.pairs import BASE


def delete_content(session: Session, question: Question, body: Deletion) -> Deleted:
    graph, edges_before = question.graph, question.graph.edge_count
    nodes = set(numbers_by_id(session, question, body.nodes).values())
    ends = _remove_edges(session, question, body.edges)
    relabelled = versions.undraw(session, graph, ends) | remove_nodes(session, graph, nodes)
    versions.touch(session, graph, {node for pair in ends for node in pair} - nodes)
    training = versions.tell_questions(session, question, relabelled)
    return Deleted(nodes=len(nodes), edges=edges_before - graph.edge_count, **dict(training))


def _remove_edges(
    session: Session, question: Question, edges: list[EdgeName]
) -> set[tuple[int, int]]:
    """Where edges count as undirected, either order names them. Returns their ends."""
    graph = question.graph
    ids = (node for edge in edges for node in (edge.source, edge.target))
    numbers, kinds = numbers_by_id(session, question, ids), dict[tuple[int, int], set[str]]()
    for edge in edges:
        if edge.source in numbers and edge.target in numbers:
            ends = numbers[edge.source], numbers[edge.target]
            for pair in [ends] if question.config["directed"] else [ends, ends[::-1]]:
                kinds.setdefault(pair, set()).update([edge.kind] if edge.kind else graph.kinds)
    found = [
        row
        for row in joins.edges_between(session, graph, kinds)
        if graph.kinds[row.kind] in kinds[row.source, row.target]
    ]
    joins.delete_edges(session, graph, [row.number for row in found])
    return {(row.source, row.target) for row in found}


def remove_nodes(session: Session, graph: Graph, nodes: Collection[int]) -> set[Question]:
    """Returns the questions that lost a label."""
    if not nodes:
        return set()
    relabelled = {
        question
        for question in questions.all_of(session, graph)
        if _forget(session, question, nodes)
    }
    for chunk in chunks(nodes):
        for end in (Edge.source, Edge.target):
            graph.edge_count -= _deleted(session, Edge, Edge.graph_key == graph.key, end.in_(chunk))
        for table in (Membership, OldText):
            _deleted(session, table, table.graph_key == graph.key, table.node.in_(chunk))
        own = delete(Node).where(Node.graph_key == graph.key, Node.number.in_(chunk))
        drop_unused_vectors(session, session.scalars(own.returning(Node.text_hash)).all())
    graph.node_count -= len(nodes)
    graph.deleted_version = graph.version = graph.version + len(nodes)
    return relabelled


def _forget(session: Session, question: Question, nodes: Collection[int]) -> bool:
    own_jobs = Job.question_key == question.key
    sets = session.scalars(
        select(PredictionSet).where(is_set_of(question), PredictionSet.kept)
    ).all()
    of_rounds = PseudoLabel.round_key.in_(
        select(Round.key).join(Job).where(own_jobs).correlate(None)
    )
    labels = 0
    for chunk in chunks(nodes):
        labels += _deleted(session, Label, _about(question, Label, chunk))
        _deleted(session, LabelEvent, _about(question, LabelEvent, chunk))
        _deleted(session, PseudoLabel, of_rounds, _involves(question, PseudoLabel.subject, chunk))
        for kept in sets:
            own = Prediction.set_key == kept.key, Prediction.node.in_(chunk)
            kept.size -= _deleted(session, Prediction, *own)
        for each in (Serving, Reopened, Vote, ItemLease):
            _deleted(session, each, each.question_key == question.key, each.node.in_(chunk))
    leave_out(session, question, nodes)
    return labels > 0


def _about(question: Question, table: type[Label | LabelEvent], nodes: list[int]) -> Any:
    return (table.question_key == question.key) & _involves(question, table.subject, nodes)


def _involves(question: Question, subject: Any, nodes: list[int]) -> Any:
    if question.is_link:
        return (subject % BASE).in_(nodes) | (subject // BASE).in_(nodes)
    return subject.in_(nodes)


def _deleted(session: Session, table: Any, *conditions: Any) -> int:
    return session.connection().execute(delete(table).where(*conditions)).rowcount
