"""Scoring new and changed nodes by the served local model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import (
    Encoding,
    Job,
    Kind,
    Lane,
    Node,
    Prediction,
    PredictionSet,
    Question,
    Status,
    changed_since,
)
from sitgraph.workers.drift import measure_drift
from sitgraph.workers.leases import Lease
from sitgraph.workers.prediction_sets import Columns, insert_owned, prediction_columns
from sitgraph.workers.stored_graph import with_vectors
from sitgraph.workers.surroundings import last_scored, stored_joins
from sitgraph.workers.text_vectors import completed_and_stored
from sitgraph.workers.workbench import Workbench
from sitgraph_core.graph import Labels
from sitgraph_core.serving import Predictions

# A job does this many and queues the next, so that other graphs get their turn.
AT_ONCE = 1024
_WORTH_THREADS = 32
_DRIFT_EVERY = 10


def score_arrivals(lease: Lease, bench: Workbench, threads: int) -> None:
    with lease.database.read() as session:
        question = session.get_one(Question, lease.job.question_key)
        nodes = _waiting(session, question) if question.served_key else []
        training = select(Job.key).filter_by(lane=Lane.TRAIN, status=Status.RUNNING)
        is_wide = len(nodes) >= _WORTH_THREADS and not session.scalar(training.limit(1))
    with _threads(threads if is_wide else None):
        columns = _predicted(lease, bench, question, nodes) if nodes else {}

    with lease.write() as (session, job):
        current = session.get_one(Question, question.key)
        if question.served_key and current.served_key == question.served_key:
            reached = nodes[-1].version if len(nodes) == AT_ONCE else question.graph.version
            _publish(session, current, columns, reached)
        # There is one for each post, and nothing refers to it.
        jobs.finish(session, job, Status.SUCCEEDED)
        session.execute(delete(Job).filter_by(key=job.key))
        jobs.request_arrivals(session, current)
        _clear_own_error(session, current)


def _predicted(lease: Lease, bench: Workbench, question: Question, nodes: Sequence[Any]) -> Columns:
    scorer = bench.local_scorer(lease, question)
    vectors = completed_and_stored(lease, nodes, bench.models(question), scorer.text_encoder)
    with lease.database.read() as session:
        joins = stored_joins(session, question, [node.number for node in nodes])
        answers, numbers = scorer.score(session, question, nodes, vectors, joins)
    no_language_model = torch.full((len(nodes),), torch.nan)
    predictions = Predictions(answers.probabilities, no_language_model, [scorer.name] * len(nodes))
    versions = [node.text_version for node in nodes]
    return prediction_columns(predictions, answers.explanations, Labels.of({}), numbers, versions)


def _clear_own_error(session: Session, question: Question) -> None:
    if question.error:
        failed = select(Job.key).filter_by(kind=Kind.ARRIVALS, error=question.error)
        if session.scalar(failed.filter_by(question_key=question.key).limit(1)):
            question.error = None


def _waiting(session: Session, question: Question) -> Sequence[Any]:
    encoder = session.get_one(Encoding, question.graph_key).text_encoder
    scored = session.get_one(PredictionSet, question.served_key).scored_version
    query = with_vectors(encoder).add_columns(Node.version)
    query = query.where(Node.graph_key == question.graph_key, changed_since(scored))
    return session.execute(query.order_by(Node.version).limit(AT_ONCE)).all()


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    """The live lane keeps to one thread, but for a batch while no round needs the others."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _publish(session: Session, question: Question, columns: Columns, reached: int) -> None:
    served = session.get_one(PredictionSet, question.served_key)
    nodes = list(text_versions(session, question, columns["node"].tolist())) if columns else []
    if nodes:
        present = np.isin(columns["node"], nodes)
        kept = {name: values[present] for name, values in columns.items()}
        old = delete(Prediction).where(Prediction.set_key == served.key, Prediction.node.in_(nodes))
        with changing(session, question, nodes):
            served.size += len(nodes) - session.connection().execute(old).rowcount
            insert_owned(session, Prediction, kept, set_key=served.key)
    served.scored_version = reached
    if question.graph.version - reached < AT_ONCE:
        jobs.request_queue_if_behind(session, question)
    if any(node % _DRIFT_EVERY == 0 for node in nodes):
        question.drift = measure_drift(session, question, last_scored(session, question))
