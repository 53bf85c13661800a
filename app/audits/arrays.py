"""Stored audits and predictions as the arrays that the statistics take, indexed by node."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from sitgraph.app.tables import Audit, AuditItem, Label, Prediction, Purpose, Question
from sitgraph_core.audit.sample import UNANSWERED, Sample, sampling_probabilities

PROBABILITY_TYPE, DRAW_TYPE = "<f8", "<i4"


@dataclass(frozen=True)
class Scores:
    answers: np.ndarray
    confidence: np.ndarray
    text_answers: np.ndarray


def load_scores(session: Session, question: Question, set_key: int) -> Scores:
    """The answer is -1 for a number whose node is gone, or newer than the set."""
    columns = Prediction.node, Prediction.class_number, Prediction.confidence
    query = select(*columns, func.coalesce(Prediction.text_class_number, -1))
    rows = session.connection().execute(query.filter_by(set_key=set_key))
    stored = np.fromiter(map(tuple, rows), np.dtype((float, 4)))
    by_node = np.tile([-1.0, 0.0, -1.0], (question.graph.numbered, 1))
    by_node[stored[:, 0].astype(int)] = stored[:, 1:]
    answers, confidence, text_answers = by_node.T
    return Scores(answers.astype(int), confidence, text_answers.astype(int))


def untrained(session: Session, question: Question) -> np.ndarray:
    """A mask of the nodes without a training label."""
    query = select(Label.subject).filter_by(question_key=question.key, purpose=Purpose.TRAINING)
    mask = np.ones(question.graph.numbered, dtype=bool)
    mask[list(session.scalars(query))] = False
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
