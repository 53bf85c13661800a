"""Adding an upload to a stored graph, as a series of upserts."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from sitgraph.app.graphs.content import Engagement, NodeCreate
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import grown
from sitgraph.app.labels.schemas import LabelCreate, LabelsCreate, Training
from sitgraph.app.labels.subjects import checked
from sitgraph.app.living.schemas import NodesUpsert, Upserted
from sitgraph.app.living.upserts import upsert
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Question
from sitgraph.app.uploads.upload import EdgeBlock, Step, Upload

_COUNTS = ("added", "edited", "unchanged", "edges")


def _node(fields: dict[str, Any]) -> NodeCreate:
    """An empty cell says nothing, so it takes no stored text away."""
    given = {name for name, value in fields.items() if name != "text" or value}
    return NodeCreate.model_construct(given, **fields)


class Extension:
    def __init__(self, upload: Upload, actor: str) -> None:
        self._upload, self._actor, self._ids = upload, actor, list(upload.numbers)
        self._counts, self._training = dict.fromkeys(_COUNTS, 0), labels.NOTHING_NEW
        self._first: int | None = None

    def steps(self) -> Iterator[Step]:
        upload, ids = self._upload, self._ids
        yield self._name_classes
        for nodes in upload.nodes:
            yield partial(self._upsert, nodes=list(map(_node, nodes)))
        for edges in upload.edges:
            yield partial(self._upsert, edges=self._edges(edges))
        for members in upload.engagements:
            given = [
                Engagement.model_construct(user=user, node=ids[n]) for user, _, n, _ in members
            ]
            yield partial(self._upsert, engagements=given)
        for labelled in chunks(upload.labelled_apart):
            yield partial(self._label, labelled)

    def _name_classes(self, session: Session, question: Question) -> None:
        """Or the first two to come would keep the others out."""
        grown(question, self._upload.classes)

    def _edges(self, block: EdgeBlock) -> list[dict[str, Any]]:
        return [
            {
                "source": self._ids[source],
                "target": self._ids[target],
                "weight": None if math.isnan(weight) else weight,
                "kind": self._upload.kinds[kind],
            }
            for source, target, weight, kind in zip(*(each.tolist() for each in block), strict=True)
        ]

    def _upsert(self, session: Session, question: Question, **lists: Any) -> None:
        if self._first is None:
            self._first = question.graph.numbered
        done = upsert(
            session, question, NodesUpsert.model_construct(**lists), self._actor, self._first
        )
        for name in _COUNTS:
            self._counts[name] += getattr(done, name)
        self._note(done)

    def _label(self, nodes: list[int], session: Session, question: Question) -> None:
        upload = self._upload
        named = [
            LabelCreate(node=self._ids[node], label=upload.classes[upload.class_by_subject[node]])
            for node in nodes
        ]
        given = checked(session, question, LabelsCreate.model_construct(labels=named))
        settled = labels.classes_of(session, question, given)
        news = {node: number for node, number in given.items() if settled.get(node) != number}
        learned = labels.record(session, question, news, self._actor)
        self._note(labels.retrain_if(session, question, learned))

    def _note(self, training: Training) -> None:
        if training.reason != labels.NOTHING_NEW.reason:
            self._training = Training(round=training.round, reason=training.reason)

    def finish(self, session: Session, question: Question) -> Upserted:
        question.graph.report = self._upload.report.for_keeping()
        return Upserted(**self._counts, **dict(self._training))
