"""Reading predictions. A read never runs a model."""

import struct
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, bindparam, case, func, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, NotFound, quoted
from sitgraph.app.graphs.service import in_graph, question_of
from sitgraph.app.labels.classes import Classes
from sitgraph.app.pages import Page, page
from sitgraph.app.predictions.schemas import NodePrediction, PredictionsRequest
from sitgraph.app.tables import Graph, Label, Node, Prediction, PredictionSet, Question

_STREAMED_ROWS = 2000
_MAX_NAMED_GRAPHS = 10

# Experts' labels are laid over the served set as it is read, which is why they show at once.
_is_expert = Label.class_number.is_not(None)
_class_number = func.coalesce(Label.class_number, Prediction.class_number)
_confidence = case((_is_expert, 1.0), else_=Prediction.confidence)
_source = case((_is_expert, "expert"), (Prediction.is_pseudo_label, "pseudo"), else_="model")
_PREDICTIONS = (
    select(
        Node.id,
        _class_number.label("class_number"),
        _source.label("source"),
        Prediction.probabilities,
        PredictionSet.round_id,
        Prediction.model,
        Prediction.sit_confidence,
    )
    .join(Question, Question.graph_key == Node.graph_key)
    .outerjoin(Label, (Label.question_key == Question.key) & (Label.node == Node.number))
    .outerjoin(PredictionSet, PredictionSet.key == Question.served_key)
    .outerjoin(
        Prediction, (Prediction.set_key == Question.served_key) & (Prediction.node == Node.number)
    )
)
_BY_ID = (
    _PREDICTIONS.add_columns(Question.classes, Graph.id.label("graph"), Graph.name)
    .join(Graph, Graph.key == Node.graph_key)
    .where(Node.id == bindparam("node"))
    .limit(_MAX_NAMED_GRAPHS)
)
_BY_ID_IN_GRAPH = _BY_ID.where(Graph.id == bindparam("graph"))


def _prediction(row: Any, classes: list[str]) -> NodePrediction:
    node, class_number, source, packed, round_id, model, sit_confidence = row[:7]
    if source == "expert":
        probabilities = [float(number == class_number) for number in range(len(classes))]
    else:
        # A class that was added since gets zeros.
        padded = packed.ljust(4 * len(classes), b"\0")
        probabilities = list(struct.unpack(f"<{len(classes)}f", padded))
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


def get(session: Session, node_id: str, graph_id: str | None) -> NodePrediction:
    query = _BY_ID if graph_id is None else _BY_ID_IN_GRAPH
    rows = session.connection().execute(query, {"node": node_id, "graph": graph_id}).all()
    if not rows:
        place = (
            "any graph" if graph_id is None else quoted(question_of(session, graph_id).graph.name)
        )
        raise NotFound(f"There is no node {quoted(node_id)} in {place}.")
    if len(rows) > 1:
        graphs = ", ".join(f"{row.graph} ({quoted(row.name)})" for row in rows)
        raise Conflict(f"Several graphs have the node {quoted(node_id)}: {graphs}. Add ?graph=ID.")
    [row] = rows
    if row.class_number is None:
        raise NotFound(
            f"Node {quoted(node_id)} has no prediction yet. It gets one when two classes have "
            f"labels and the graph's first job is done: see GET /graphs/{row.graph}."
        )
    return _prediction(row, row.classes)


def matching(question: Question, request: PredictionsRequest) -> Select[*tuple[Any, ...]]:
    query = _PREDICTIONS.where(
        Question.key == question.key, in_graph(question, request.id), _class_number.is_not(None)
    )
    if request.label is not None:
        query = query.where(
            _class_number == Classes(question.classes).number(request.label, "label")
        )
    if request.source:
        query = query.where(_source == request.source)
    if request.min_confidence is not None:
        query = query.where(_confidence >= request.min_confidence)
    if request.max_confidence is not None:
        query = query.where(_confidence <= request.max_confidence)
    return query


def list_predictions(
    session: Session, question: Question, request: PredictionsRequest
) -> Page[NodePrediction]:
    query = matching(question, request)
    return page(
        session, query, Node.number, request, lambda row: _prediction(row, question.classes)
    )


def stream(
    session: Session, query: Select[*tuple[Any, ...]], classes: list[str]
) -> Iterator[list[NodePrediction]]:
    """All of `query` in batches. One statement reads them, so all come from one served set."""
    result = session.connection().execute(query.order_by(Node.number))
    for rows in result.partitions(_STREAMED_ROWS):
        yield [_prediction(row, classes) for row in rows]
