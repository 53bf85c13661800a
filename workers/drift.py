"""Comparing the newest nodes with the labelled ones, on samples of a fixed size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.schemas import Drift
from sitgraph.app.labels.service import classes_of
from sitgraph.app.tables import Encoding, Label, Node, Purpose, Question, TextVector
from sitgraph.workers.stored_graph import with_vectors
from sitgraph.workers.text_vectors import unpacked
from sitgraph_core.drift import unlike_share

_NEWEST, _EARLIER, _LABELS, _LEAST = 200, 400, 512, 20
_WARNING = (
    "New nodes look unlike the labelled ones, so their predictions may be worse than their "
    "confidence says. Label some of them."
)


def measure_drift(session: Session, question: Question, last_node: int) -> dict[str, Any] | None:
    """For the nodes that came after the upload, up to the number `last_node`."""
    own = select(Node.number).where(Node.graph_key == question.graph_key, Node.number <= last_node)
    newest = session.execute(
        own.add_columns(Node.added_at).where(Node.number > last_node - _NEWEST)
    ).all()
    new = [number for number, added_at in newest if added_at]
    if len(new) < _LEAST:
        return None
    if (first := session.scalars(own.with_only_columns(func.min(Node.number))).one()) == min(new):
        return None
    earlier = np.linspace(first, min(new) - 1, _EARLIER, dtype=int).tolist()
    taught = select(Label.subject).filter_by(question_key=question.key, purpose=Purpose.TRAINING)
    step = 1 + session.scalars(taught.with_only_columns(func.count())).one() // _LABELS
    labelled = session.scalars(taught.where(Label.subject % step == 0).limit(2 * _LABELS)).all()
    judged = classes_of(session, question, {*new, *earlier}).keys()
    samples = [
        _vectors(session, question, nodes)
        for nodes in (labelled, {*earlier} - judged, {*new} - judged)
    ]
    if not samples[0] or min(map(len, samples[1:])) < _LEAST:
        return None
    share, alarms = unlike_share(*map(unpacked, samples))
    warning = _WARNING if alarms else None
    return Drift(nodes=len(samples[2]), unlike=round(share, 3), warning=warning).model_dump()


def _vectors(session: Session, question: Question, nodes: Iterable[int]) -> list[bytes]:
    encoder = session.get_one(Encoding, question.graph_key).text_encoder
    query = with_vectors(encoder).with_only_columns(TextVector.vector)
    query = query.where(Node.graph_key == question.graph_key, Node.number.in_(list(nodes)))
    return list(filter(None, session.scalars(query)))
