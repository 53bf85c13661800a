"""Reading predictions. A read never runs a model."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.errors import Conflict, NotFound, quoted
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels.classes import Classes
from sitgraph.app.predictions import overlay
from sitgraph.app.predictions.overlay import predictions_of
from sitgraph.app.predictions.schemas import NodePrediction, PredictionFilter
from sitgraph.app.promotion import service as promotion
from sitgraph.app.rounds import service as rounds
from sitgraph.app.search.service import is_sought
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.plain import Query
from sitgraph.app.tables import (
    FIRST_QUESTION,
    Graph,
    Node,
    Prediction,
    Question,
)

_MAX_NAMED_GRAPHS = 10
_CERTAIN = struct.pack("<f", 1)

_BY_ID = (
    predictions_of(Question.served_key)
    .add_columns(Node.number, Question.classes, Graph.id.label("graph"), Graph.name)
    .join(Graph, Graph.key == Node.graph_key)
    .where(Node.id == bindparam("node"), Question.config["task"].as_string() == "node")
    .where(Question.name == bindparam("question"))
    .limit(_MAX_NAMED_GRAPHS)
)


@lru_cache
def _by_id(graphs: tuple[str, ...] | None, *, in_graph: bool) -> Query:
    query = _BY_ID.where(Graph.id == bindparam("graph")) if in_graph else _BY_ID
    return questions.among(graphs, query)


def _look_up(
    graphs: Sequence[str] | None, question: str | None, node_id: str, graph_id: str | None
) -> tuple[Query, dict[str, str | None]]:
    query = _by_id(None if graphs is None else tuple(graphs), in_graph=graph_id is not None)
    return query, {"node": node_id, "graph": graph_id, "question": question or FIRST_QUESTION}


def served_bytes(source: str, class_number: int, packed: bytes, class_count: int) -> bytes:
    """Each class's probability as a float32. A class that was added since gets zero."""
    if source == "expert":
        packed = bytes(4 * class_number) + _CERTAIN
    return packed.ljust(4 * class_count, b"\0")


def prediction(row: Any, classes: list[str]) -> NodePrediction:
    node, class_number, source, packed, round_id, model, sit_confidence = row[:7]
    served = served_bytes(source, class_number, packed, len(classes))
    probabilities = struct.unpack(f"<{len(classes)}f", served)
    return NodePrediction(
        node=node,
        label=classes[class_number],
        confidence=probabilities[class_number],
        probabilities=dict(zip(classes, probabilities, strict=True)),
        source=source,
        round=round_id,
        model=model,
        sit_confidence=sit_confidence,
    )


async def glance(
    database: Database,
    graphs: Sequence[str] | None,
    question: str | None,
    node_id: str,
    graph_id: str | None,
) -> NodePrediction | None:
    """As `get`, at a fraction of its cost. If there is none, only `get` can say why."""
    match await database.backend.glances.rows(*_look_up(graphs, question, node_id, graph_id)):
        case [row] if row.class_number is not None:
            return prediction(row, row.classes)
    return None


def get(session: Session, node_id: str, graph_id: str | None) -> NodePrediction:
    row = find(session, node_id, graph_id)
    return prediction(row, row.classes)


def locate(session: Session, node_id: str, graph_id: str | None) -> Any:
    """A row for `prediction`, with the node's `number`, its `graph` and the `classes`."""
    query, named = _look_up(session.info["graphs"], questions.chosen(session), node_id, graph_id)
    rows = session.connection().execute(query, named).all()
    if not rows:
        place = "any graph whose task is `node`"
        if (name := questions.chosen(session)) != FIRST_QUESTION:
            place = f"any graph with a question {quoted(name)} about nodes"
        if graph_id is not None:
            place = quoted(question_of(session, graph_id, "node").graph.name)
        raise NotFound(f"There is no node {quoted(node_id)} in {place}.")
    if len(rows) > 1:
        graphs = ", ".join(f"{row.graph} ({quoted(row.name)})" for row in rows)
        raise Conflict(f"Several graphs have the node {quoted(node_id)}: {graphs}. Add ?graph=ID.")
    return rows[0]


def find(session: Session, node_id: str, graph_id: str | None) -> Any:
    """As `locate`, for a node that has a prediction."""
    row = locate(session, node_id, graph_id)
    if row.class_number is None:
        raise NotFound(
            f"Node {quoted(node_id)} has no prediction yet. It gets one when two classes have "
            f"labels and the graph's jobs have reached it, or with `promote: manual` once "
            f"predictions are promoted: see GET /graphs/{row.graph}."
        )
    return row


def matching(session: Session, question: Question, request: PredictionFilter) -> Query:
    set_key = question.served_key
    if request.round is not None:
        round_ = rounds.get_own(session, question, request.round)
        set_key = promotion.require_set_of(session, round_).key
    query = predictions_of(set_key).where(
        Question.key == question.key,
        is_sought(session, question, request),
        overlay.class_number.is_not(None),
    )
    if request.label is not None:
        query = query.where(
            overlay.class_number == Classes(question.classes).number(request.label, "label")
        )
    if request.source == "unlabelled":
        query = query.where(~overlay.is_expert)
    elif request.source:
        query = query.where(overlay.source == request.source)
    if request.min_confidence is not None:
        query = query.where(overlay.confidence >= request.min_confidence)
    if request.max_confidence is not None:
        query = query.where(overlay.confidence <= request.max_confidence)
    if request.text_agrees is not None:
        promotion.require_explained(session, set_key)
        query = query.where(
            (Prediction.text_class_number == overlay.class_number) == request.text_agrees
        )
    return query
