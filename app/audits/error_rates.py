"""What the audit's answers say about a set of predictions, whole or split into groups."""

import json
from collections import Counter

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.audits.measured import load_measured
from sitgraph.app.audits.schemas import ErrorRates, ErrorRatesRequest, GroupRates, Rates
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.labels.classes import Classes
from sitgraph.app.tables import (
    AuditItem,
    Edge,
    Node,
    Prediction,
    Question,
)
from sitgraph_core.audit.rates import accuracy, class_rates
from sitgraph_core.audit.sample import Sample

MAX_GROUPS = 50
Groups = dict[int, str | bool | None]


def measure(session: Session, question: Question, request: ErrorRatesRequest) -> ErrorRates:
    if request.metadata is not None and request.flagged is not None:
        raise Invalid("Split by metadata or by flagged, not by both.")
    measured = load_measured(session, question, request)
    sample, answers = measured.sample, measured.scores.answers

    groups: Groups = {}
    if request.metadata is not None:
        groups = _by_metadata(session, question, request.metadata)
    if request.flagged is not None:
        flagged = Classes(question.classes).number(request.flagged, "flagged")
        groups = _by_flagged_neighbour(session, question, measured.set_key, flagged)
    values = np.array([groups[node] for node in sample.nodes.tolist()] if groups else [], object)
    return ErrorRates(
        **dict(_rates(sample, answers, question.classes)) | dict(measured.scope),
        groups=[
            GroupRates(
                **dict(_rates(sample.where(values == value), answers, question.classes)),
                value=value,
            )
            for value, _ in Counter(values).most_common(MAX_GROUPS)
        ],
    )


def _rates(sample: Sample, answers: np.ndarray, classes: list[str]) -> Rates:
    return Rates(
        labels=sample.labels,
        accuracy=accuracy(sample, answers),
        classes={name: class_rates(sample, answers, number) for number, name in enumerate(classes)},
    )


def _by_metadata(session: Session, question: Question, column: str) -> Groups:
    items = select(AuditItem.node).filter_by(question_key=question.key)
    query = select(Node.number, Node.metadata_).filter_by(graph_key=question.graph_key)
    rows = session.execute(query.where(Node.number.in_(items))).all()
    values = {node: (metadata or {}).get(column) for node, metadata in rows}
    if all(value is None for value in values.values()):
        columns = sorted({name for _, metadata in rows for name in metadata or {}})
        raise Invalid(
            f"metadata: no audited node has the column {quoted(column)}. They have "
            f"{', '.join(map(quoted, columns[:12])) or 'none'}."
        )
    return {
        node: value if value is None or isinstance(value, str) else json.dumps(value)
        for node, value in values.items()
    }


def _by_flagged_neighbour(
    session: Session, question: Question, set_key: int, class_number: int
) -> Groups:
    """Only the measured predictions flag a node, so that new labels never move the groups."""
    items = select(AuditItem.node).filter_by(question_key=question.key)
    groups: Groups = dict.fromkeys(session.scalars(items), False)
    for own, other in ((Edge.source, Edge.target), (Edge.target, Edge.source)):
        answer = select(Prediction.class_number).filter_by(set_key=set_key, node=other)
        query = select(own).where(
            Edge.graph_key == question.graph_key,
            own.in_(list(groups)),
            own != other,
            Edge.weight > 0,
            answer.scalar_subquery() == class_number,
        )
        groups |= dict.fromkeys(session.scalars(query.distinct()), True)
    return groups
