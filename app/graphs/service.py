"""Storing, reading and deleting graphs."""

from typing import Any

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from sitgraph.app import questions
from sitgraph.app.errors import Conflict, NotFound, quoted
from sitgraph.app.graphs.schemas import (
    Counts,
    GraphState,
    NodesRequest,
    NodeState,
    PendingJob,
)
from sitgraph.app.jobs import service as jobs
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.promotion import service as promotion
from sitgraph.app.storage.postgres import lock
from sitgraph.app.tables import Graph, Kind, Label, Node, Purpose, Question, TextVector
from sitgraph_core.config import Config

# Graphs share them, so a deletion must not overlook an upload that is under way.
TEXT_VECTORS = "text vectors"
_OTHER_TASK = {
    "node": "This graph's config.task is `link`, and this route is about nodes' classes. Use POST "
    "/graphs/{graph}/links/score or GET /graphs/{graph}/links/missing.",
    "link": "This graph's config.task is `node`. Upload it again with config.task `link`; its "
    "texts will not need encoding again.",
}


def question_of(session: Session, graph_id: str, task: str | None = None) -> Question:
    """The graph's first question, which is what its routes mean. Some are for one `task` only."""
    if not (question := questions.find(session, Graph.id == graph_id)):
        raise NotFound(f"There is no graph {quoted(graph_id)}. GET /graphs lists them by id.")
    if task and task != question.config["task"]:
        raise Conflict(_OTHER_TASK[task])
    return question


def state(session: Session, question: Question) -> GraphState:
    graph, served = question.graph, promotion.served_set(session, question)
    pending = jobs.pending(session, question)
    label_count = select(func.count()).where(Label.question_key == question.key)
    return GraphState(
        id=graph.id,
        name=graph.name,
        classes=question.classes,
        descriptions=question.descriptions,
        config=Config(**question.config),
        busy=bool(pending),
        jobs=[
            PendingJob(kind=Kind(job.kind), **dict(jobs.progress(session, job))) for job in pending
        ],
        error=question.error,
        served_round=served.round_id if served else None,
        pinned=question.pinned,
        weights=served.weights if served else None,
        outdated=served is not None and served.label_version < question.label_version,
        counts=Counts(
            nodes=graph.node_count,
            edges=graph.edge_count,
            labels=session.scalar(label_count.where(Label.purpose != Purpose.DRAWN)),
            drawn_pairs=session.scalar(label_count.where(Label.purpose == Purpose.DRAWN)),
            audit_labels=session.scalar(label_count.where(Label.purpose == Purpose.AUDIT)),
            pseudo_labels=served.pseudo_label_count if served else 0,
            predictions=served.size if served else 0,
        ),
        created_at=graph.created_at,
    )


def list_graphs(session: Session, paging: PageRequest) -> Page[GraphState]:
    query = questions.visible(session, select(Question).join(Graph))
    return page(
        session, query, Question.graph_key, paging, lambda row: state(session, row.Question)
    )


def list_nodes(session: Session, question: Question, request: NodesRequest) -> Page[NodeState]:
    query = (
        select(Node, Label.class_number)
        .outerjoin(Label, (Label.question_key == question.key) & (Label.subject == Node.number))
        .where(in_graph(question, request.id))
    )

    def convert(row: Any) -> NodeState:
        node = row.Node
        return NodeState(
            id=node.id,
            text=node.text,
            label=None if row.class_number is None else question.classes[row.class_number],
            features=node.features,
            metadata=node.metadata_,
            created_at=node.created_at,
        )

    return page(session, query, Node.number, request, convert)


def nodes_by_number(session: Session, question: Question, numbers: list[int]) -> dict[int, Node]:
    query = select(Node).where(Node.graph_key == question.graph_key, Node.number.in_(numbers))
    return {node.number: node for node in session.scalars(query)}


def in_graph(question: Question, ids: list[str]) -> Any:
    """The condition for the graph's nodes, or for those of them with `ids`."""
    if not ids:
        return Node.graph_key == question.graph_key
    # As a subquery, or SQLite walks the whole graph in order to avoid sorting a few rows.
    named = aliased(Node)
    numbers = select(named.number).where(named.graph_key == question.graph_key, named.id.in_(ids))
    return (Node.graph_key == question.graph_key) & Node.number.in_(numbers)


def remove(session: Session, graph: Graph) -> None:
    """Delete the graph, all that hangs on it, and the text vectors that no other graph uses."""
    lock(session, TEXT_VECTORS)
    own = select(Node.text_hash).filter_by(graph_key=graph.key)
    elsewhere = exists().where(Node.text_hash == TextVector.text_hash, Node.graph_key != graph.key)
    session.execute(delete(TextVector).where(TextVector.text_hash.in_(own), ~elsewhere))
    session.execute(delete(Graph).filter_by(key=graph.key))
