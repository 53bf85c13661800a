"""Storing an upload as a new graph, in steps that a job can spread over transactions."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.schemas import Training
from sitgraph.app.storage.bulk import chunks, insert_columns
from sitgraph.app.tables import Edge, Graph, Membership, Node, Question, text_hash
from sitgraph.app.uploads.schemas import GraphOptions
from sitgraph.app.uploads.upload import Destination, EdgeBlock, Member, Step, Upload


def empty_graph(session: Session, options: GraphOptions, destination: Destination) -> Question:
    graph = Graph(name=options.name, language=options.language, node_count=0, edge_count=0)
    question = Question(
        graph=graph, classes=destination.classes, config=destination.config.model_dump()
    )
    session.add(question)
    session.flush()
    questions.lock(session, question.key)
    return question


class Creation:
    """The graph counts no nodes, and takes no other write, until `finish`."""

    def __init__(self, upload: Upload, actor: str) -> None:
        self._upload, self._actor = upload, actor

    def steps(self) -> Iterator[Step]:
        upload, first = self._upload, 0
        yield self._describe
        for nodes in upload.nodes:
            yield partial(_insert_nodes, nodes, first)
            first += len(nodes)
        first = 0
        for edges in chain(upload.edges, upload.edges_to_parents):
            yield partial(_insert_edges, edges, first)
            first += len(edges.sources)
        is_first = iter(upload.is_first_engagement)
        engagements = (list(compress(block, is_first)) for block in upload.engagements)
        for members in chain(upload.members, engagements):
            yield partial(_insert_members, members)
        for labelled in chunks(upload.class_by_subject.items()):
            yield partial(self._record, dict(labelled))

    def _describe(self, session: Session, question: Question) -> None:
        upload = self._upload
        question.classes, question.descriptions = upload.classes, upload.descriptions
        question.config, question.graph.kinds = upload.config.model_dump(), upload.kinds

    def _record(self, labelled: dict[int, int], session: Session, question: Question) -> None:
        labels.record(session, question, labelled, self._actor)

    def finish(self, session: Session, question: Question) -> Training:
        graph, report = question.graph, self._upload.report
        graph.node_count = graph.numbered = report.nodes
        graph.edge_count, graph.report = sum(report.edges.values()), report.for_keeping()
        labels.record_drawn(session, question, self._upload.drawn)
        return labels.retrain(session, question)


def _insert_nodes(
    nodes: list[dict[str, Any]], first: int, session: Session, question: Question
) -> None:
    columns: dict[str, Sequence[Any]] = {
        "number": range(first, first + len(nodes)),
        "id": [node["id"] for node in nodes],
        "text": [node["text"] for node in nodes],
        "text_hash": [text_hash(node["text"]) for node in nodes],
    }
    for field in ("features", "metadata", "created_at"):
        if any(values := [node.get(field) or None for node in nodes]):
            columns[field] = values
    _insert(session, question, Node, columns)


def _insert_edges(edges: EdgeBlock, first: int, session: Session, question: Question) -> None:
    columns = {
        "number": range(first, first + len(edges.sources)),
        "source": edges.sources.tolist(),
        "target": edges.targets.tolist(),
        "weight": np.nan_to_num(edges.weights, nan=1.0).tolist(),
        "kind": edges.kinds.tolist(),
    }
    _insert(session, question, Edge, columns)


def _insert_members(members: list[Member], session: Session, question: Question) -> None:
    if members:
        columns = zip(("name", "kind", "node", "awaited"), zip(*members, strict=True), strict=True)
        _insert(session, question, Membership, dict(columns))


def _insert(
    session: Session, question: Question, table: Any, columns: dict[str, Sequence[Any]]
) -> None:
    count = len(next(iter(columns.values())))
    insert_columns(session, table, columns | {"graph_key": [question.graph_key] * count})
