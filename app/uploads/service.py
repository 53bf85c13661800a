"""Storing a new graph."""

from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.graphs.service import TEXT_VECTORS, state
from sitgraph.app.labels import service as labels
from sitgraph.app.storage.bulk import insert_rows
from sitgraph.app.storage.postgres import lock
from sitgraph.app.tables import Edge, Graph, Node, Question
from sitgraph.app.uploads.schemas import GraphCreated, Report
from sitgraph.app.uploads.upload import Upload


def create(session: Session, upload: Upload, actor: str) -> GraphCreated:
    lock(session, TEXT_VECTORS, shared=True)
    graph = Graph(
        name=upload.name,
        node_count=len(upload.nodes),
        edge_count=len(upload.edges),
        numbered=len(upload.nodes),
    )
    question = Question(
        graph=graph,
        classes=upload.classes,
        descriptions=upload.descriptions,
        config=upload.config.model_dump(),
    )
    session.add(question)
    session.flush()
    questions.lock(session, question.key)
    insert_rows(session, Node, (row | {"graph_key": graph.key} for row in upload.nodes))
    insert_rows(session, Edge, (row | {"graph_key": graph.key} for row in upload.edges))
    labels.record_drawn(session, question, upload.drawn)
    labels.record(session, question, upload.class_by_subject, actor)
    training = labels.retrain(session, question)
    return GraphCreated(**dict(state(session, question)), **dict(training), report=Report())
