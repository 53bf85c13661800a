"""Finding the nodes whose served probability of a class has crossed a webhook's threshold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import LargeBinary, func, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import ids_by_number
from sitgraph.app.tables import Label, Prediction, PredictionSet, Question
from sitgraph.app.webhooks import events


@dataclass(frozen=True)
class _Served:
    """For some nodes: one class's probability, NaN without a prediction, and who gave it."""

    nodes: np.ndarray
    probabilities: np.ndarray
    is_expert: np.ndarray


@contextmanager
def announced(
    session: Session, question: Question, nodes: list[int] | None = None
) -> Iterator[None]:
    """A class that is renamed, added or dropped meanwhile crosses nothing."""
    webhooks = events.webhooks_of(session, question.key)
    names = {name for webhook in webhooks for name in webhook.thresholds} & {*question.classes}
    before = {name: _served(session, question, name, nodes) for name in names}
    yield
    for name, old in before.items():
        if name not in question.classes:
            continue
        new = _served(session, question, name, nodes)
        for webhook in webhooks:
            if threshold := webhook.thresholds.get(name):
                data = _crossings(session, question, name, threshold, old, new)
                events.announce(session, webhook, "prediction.crossed", data)


def _served(session: Session, question: Question, name: str, nodes: list[int] | None) -> _Served:
    number = question.classes.index(name)
    packed = func.substr(Prediction.probabilities, 4 * number + 1, 4, type_=LargeBinary)
    predictions = select(Prediction.node, packed).filter_by(set_key=question.served_key)
    labels = select(Label.subject, Label.class_number).filter_by(question_key=question.key)
    if nodes is not None:
        predictions = predictions.where(Prediction.node.in_(nodes))
        labels = labels.where(Label.subject.in_(nodes))
    numbers = np.arange(question.graph.numbered) if nodes is None else np.sort(nodes)
    probabilities, is_expert = np.full(len(numbers), np.nan), np.zeros(len(numbers), bool)

    rows = session.connection().execute(predictions).all()
    # A class that was added after these predictions has no bytes in them.
    values = np.frombuffer(b"".join(row[1] or bytes(4) for row in rows), "<f4")
    probabilities[numbers.searchsorted([row[0] for row in rows])] = values
    labelled = dict(session.execute(labels).all())
    positions = numbers.searchsorted(list(labelled))
    probabilities[positions] = np.array(list(labelled.values())) == number
    is_expert[positions] = True
    return _Served(numbers, probabilities, is_expert)


def _crossings(
    session: Session, question: Question, name: str, threshold: float, old: _Served, new: _Served
) -> Iterator[dict[str, Any]]:
    is_above = new.probabilities >= threshold
    crossed = np.flatnonzero(is_above != (old.probabilities >= threshold))
    ids = ids_by_number(session, question, new.nodes[crossed].tolist())
    served = session.get(PredictionSet, question.served_key) if question.served_key else None
    for row in crossed:
        yield {
            "node": ids[new.nodes[row]],
            "class": name,
            "threshold": threshold,
            "direction": "up" if is_above[row] else "down",
            "probability": _number(new.probabilities[row]),
            "previous": _number(old.probabilities[row]),
            "by_expert": bool(new.is_expert[row]),
            "round": served.round_id if served else None,
        }


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
