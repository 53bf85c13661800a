"""Stored audits and predictions as the arrays that the statistics take, indexed by node."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, Select, String, cast, func, select
from sqlalchemy.orm import Session

from sitgraph.app.tables import (
    Audit,
    AuditItem,
    Cause,
    Label,
    LabelEvent,
    Prediction,
    Purpose,
    Question,
)
from sitgraph_core.audit.sample import UNANSWERED, Sample, sampling_probabilities

PROBABILITY_TYPE, DRAW_TYPE = "<f8", "<i4"
# It makes a whole number of any confidence from 1/1024 up, so text loses none of its bits.
_CONFIDENCE_SCALE = 2.0**62


@dataclass(frozen=True)
class Scores:
    answers: np.ndarray
    confidence: np.ndarray
    text_answers: np.ndarray


def load_scores(
    session: Session, question: Question, set_key: int, *, with_lent: bool = True
) -> Scores:
    """The answer is -1 for a number whose node is gone, or newer than the set."""
    columns = (
        Prediction.node,
        Prediction.class_number,
        cast(Prediction.confidence * _CONFIDENCE_SCALE, BigInteger),
        func.coalesce(Prediction.text_class_number, -1),
    )
    # One string for each column is three times as quick as a row for each node.
    query = select(*(func.aggregate_strings(cast(column, String), " ") for column in columns))
    query = query.where(Prediction.set_key == set_key)
    joined = session.execute(query if with_lent else query.where(Prediction.lent_by.is_(None)))
    nodes, *stored = (np.fromstring(text or "", np.int64, sep=" ") for text in joined.one())
    by_node = np.repeat([[-1], [0], [-1]], question.graph.numbered, axis=1)
    by_node[:, nodes] = stored
    return Scores(by_node[0], by_node[1] / _CONFIDENCE_SCALE, by_node[2])


def answers_to_draws(session: Session, audit: Audit, set_key: int | None) -> np.ndarray:
    """The set's class for each draw, or -1."""
    draws = draws_of(audit).tolist()
    query = select(Prediction.node, Prediction.class_number).filter_by(set_key=set_key)
    answers = dict(session.execute(query.where(Prediction.node.in_({*draws}))).all())
    return np.array([answers.get(node, -1) for node in draws], dtype=int)


def untrained(session: Session, question: Question) -> np.ndarray:
    """A mask of the nodes without a training label."""
    query = select(Label.subject).filter_by(question_key=question.key, purpose=Purpose.TRAINING)
    mask = np.ones(question.graph.numbered, dtype=bool)
    mask[list(session.scalars(query))] = False
    return mask


def unlearned(
    session: Session, question: Question, audit: Audit, *, is_audited: bool
) -> np.ndarray:
    """A mask of the nodes whose label the audited set, or else any set, cannot have learned.

    A model may have learned a label that was then withdrawn.
    """
    withdrawn = select(LabelEvent.subject).filter_by(
        question_key=question.key, cause=Cause.WITHDRAWN, purpose=Purpose.TRAINING
    )
    if is_audited:
        withdrawn = withdrawn.where(LabelEvent.created_at < audit.created_at)
    mask = np.ones(question.graph.numbered, bool) if is_audited else untrained(session, question)
    mask[list(session.scalars(withdrawn))] = False
    return mask


def known_labels(session: Session, question: Question, sample: Sample) -> np.ndarray:
    """Every node's label or UNANSWERED. Where they differ, the sample's own answers stand."""
    known = np.full(question.graph.numbered, UNANSWERED)
    query = select(Label.subject, Label.class_number).filter_by(question_key=question.key)
    for node, class_number in session.execute(query):
        known[node] = class_number
    known[sample.nodes] = sample.truth
    return known


def plan(session: Session, question: Question, scores: Scores, focus: int | None) -> np.ndarray:
    """Each node's chance in a draw of a new audit. All are 0 if every node has a label."""
    population = untrained(session, question) & (scores.answers >= 0)
    if not population.any():
        return np.zeros(len(population))
    return sampling_probabilities(scores.answers, scores.confidence, population, focus)


def open_audit(session: Session, question: Question) -> Audit | None:
    audit = session.get(Audit, question.key)
    return audit if audit and audit.closed_at is None else None


def probabilities_of(audit: Audit) -> np.ndarray:
    return np.frombuffer(audit.probabilities, PROBABILITY_TYPE)


def draws_of(audit: Audit) -> np.ndarray:
    return np.frombuffer(audit.draws, DRAW_TYPE)


def items_of(audit: Audit) -> Select[*tuple[Any, ...]]:
    """Each item's `node`, and its answer as `class_number`."""
    labelled = (Label.question_key == audit.key) & (Label.subject == AuditItem.node)
    answer = AuditItem.final_class_number if audit.closed_at else Label.class_number
    items = select(AuditItem.node, answer.label("class_number")).outerjoin(Label, labelled)
    return items.where(AuditItem.question_key == audit.key)


def load_sample(session: Session, audit: Audit) -> Sample:
    size = session.get_one(Question, audit.key).graph.numbered
    probabilities = np.pad(drawn := probabilities_of(audit), (0, size - len(drawn)))
    truth = np.full(len(probabilities), UNANSWERED)
    for node, class_number in session.execute(items_of(audit)):
        truth[node] = UNANSWERED if class_number is None else class_number
    return Sample.answered(probabilities, draws_of(audit), truth)
