"""Scoring new and changed nodes, and texts that are not stored, by the served local model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import torch
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.audits.service import NOTHING_SERVED
from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.storage.bulk import insert_rows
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
from sitgraph.workers import text_vectors
from sitgraph.workers.drift import measure_drift
from sitgraph.workers.leases import Lease
from sitgraph.workers.prediction_sets import prediction_rows
from sitgraph.workers.stored_graph import with_vectors
from sitgraph.workers.surroundings import last_scored, stored_joins, surround
from sitgraph.workers.workbench import Workbench
from sitgraph_core.errors import ModelError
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
        is_training = session.scalar(
            select(Job.key).filter_by(lane=Lane.TRAIN, status=Status.RUNNING).limit(1)
        )
    rows, vectors = [], []
    if nodes:
        scorer = bench.local_scorer(lease, question)
        with _threads(threads if len(nodes) >= _WORTH_THREADS and not is_training else None):
            vectors = text_vectors.completed(nodes, bench.models(question), scorer.text_encoder)
        with lease.database.read() as session:
            joins = stored_joins(session, question, [node.number for node in nodes])
            arrivals, numbers = surround(
                session,
                question,
                nodes,
                text_vectors.unpacked(vectors),
                joins,
                scorer.model.num_classes,
            )
        answers = scorer.model.score(arrivals, scorer.transforms)
        predictions = Predictions(
            answers.probabilities, torch.full((len(nodes),), torch.nan), [scorer.name] * len(nodes)
        )
        versions = [node.text_version for node in nodes]
        rows = list(
            prediction_rows(predictions, answers.explanations, Labels.of({}), numbers, versions)
        )

    with lease.write() as (session, job):
        current = session.get_one(Question, question.key)
        present = text_versions(session, question, (node.number for node in nodes))
        made = {
            node.text: vector
            for node, vector in zip(nodes, vectors, strict=True)
            if node.vector is None and present.get(node.number) == node.text_version
        }
        if made:
            text_vectors.store(session, scorer.text_encoder, made)
        if question.served_key and current.served_key == question.served_key:
            reached = nodes[-1].version if len(nodes) == AT_ONCE else question.graph.version
            _publish(session, current, [row for row in rows if row["node"] in present], reached)
        # There is one for each post, and nothing refers to it.
        jobs.finish(session, job, Status.SUCCEEDED)
        session.execute(delete(Job).filter_by(key=job.key))
        jobs.request_arrivals(session, current)
        _clear_own_error(session, current)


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


def _publish(
    session: Session, question: Question, rows: list[dict[str, Any]], reached: int
) -> None:
    served, nodes = (
        session.get_one(PredictionSet, question.served_key),
        [row["node"] for row in rows],
    )
    with changing(session, question, nodes):
        old = delete(Prediction).where(Prediction.set_key == served.key, Prediction.node.in_(nodes))
        served.size += len(rows) - session.connection().execute(old).rowcount
        insert_rows(session, Prediction, (row | {"set_key": served.key} for row in rows))
    served.scored_version = reached
    if question.graph.version - reached < AT_ONCE:
        jobs.request_queue_if_behind(session, question)
    if any(node % _DRIFT_EVERY == 0 for node in nodes):
        question.drift = measure_drift(session, question, last_scored(session, question))


def score_text(
    lease: Lease, bench: Workbench, question: Question, request: dict[str, Any]
) -> dict[str, Any]:
    if question.served_key is None:
        raise ModelError(NOTHING_SERVED)
    scorer, number = bench.local_scorer(lease, question), -1
    node = SimpleNamespace(
        number=number, text=request["text"], features=request["features"], vector=None
    )
    vectors = text_vectors.completed([node], bench.models(question), scorer.text_encoder)
    joins = (
        [(number, target, kind, weight) for target, kind, weight in request["edges"]],
        [(number, kind, name) for kind, name in request["groups"]],
    )
    with lease.database.read() as session:
        arrivals, _ = surround(
            session,
            question,
            [node],
            text_vectors.unpacked(vectors),
            joins,
            scorer.model.num_classes,
        )
    answers = scorer.model.score(arrivals, scorer.transforms)

    def answer(probabilities: torch.Tensor) -> dict[str, Any]:
        confidence, chosen = probabilities[0].max(dim=0)
        return {"label": question.classes[chosen], "confidence": float(confidence)}

    # A class that was added since gets 0.
    probabilities = dict.fromkeys(question.classes, 0.0)
    probabilities.update(zip(question.classes, answers.probabilities[0].tolist(), strict=False))
    return answer(answers.probabilities) | {
        "probabilities": probabilities,
        "text_alone": answer(answers.explanations.text_probabilities),
        "round": scorer.round_id,
        "model": scorer.name,
    }
