"""Making a job's results visible, all at once or not at all.

Rows are written in short transactions, so that labels and heartbeats get through. Nobody reads
them until a last transaction points the question at them and ends the job.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import safetensors.torch
import torch
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.database import CHUNK_ROWS, Database, chunks, insert_rows
from sitgraph.app.jobs import service as jobs
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import (
    Job,
    Prediction,
    PredictionSet,
    PseudoLabel,
    Question,
    Round,
    Status,
)
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.graph import Labels
from sitgraph_core.rounds import Outcome
from sitgraph_core.serving import Predictions

_OVERTAKEN = "The quick model already serves predictions from newer labels."


def publish_quick(lease: Lease, snapshot: Snapshot, predictions: Predictions) -> None:
    written = _write_set(lease, snapshot, predictions, None, Labels.of({}))
    with lease.write() as (session, job):
        question = session.get_one(Question, job.question_key)
        if jobs.wants_quick_model(session, question) and _is_news(session, question, written):
            question.served_key = written.key
        jobs.finish(session, job, Status.SUCCEEDED)


def publish_round(
    lease: Lease, snapshot: Snapshot, outcome: Outcome, text_encoder: str, language_model: str
) -> None:
    assert snapshot.round
    classes, pseudo_labels = snapshot.question.classes, outcome.checkpoint.pseudo_labels
    _write_pseudo_labels(lease, outcome)
    if outcome.objection:
        written = _write_set(lease, snapshot, outcome.predictions, None, Labels.of({}))
    else:
        written = _write_set(lease, snapshot, outcome.predictions, snapshot.round.id, pseudo_labels)

    with lease.write() as (session, job):
        question = session.get_one(Question, job.question_key)
        round_ = session.get_one(Round, job.key)
        round_.reason = outcome.objection
        if round_.config["promote"] == "always" or _is_news(session, question, written):
            question.served_key = written.key
        else:
            round_.reason = outcome.objection or _OVERTAKEN
        round_.promoted = round_.reason is None
        counts = pseudo_labels.counts(len(classes)).tolist()
        round_.pseudo_label_counts = dict(zip(classes, counts, strict=True))
        round_.label_count = len(snapshot.labels)
        round_.text_encoder, round_.language_model = text_encoder, language_model
        if outcome.checkpoint.weights and not outcome.objection:
            round_.weights = safetensors.torch.save(outcome.checkpoint.weights)
        question.error = None
        jobs.finish(session, job, Status.SUCCEEDED)
        if outcome.exhausted:
            round_.following = 0
        rounds.continue_series(session, question, round_)
        if question.label_version > written.label_version:
            jobs.request_quick_model(session, question)


def _is_news(session: Session, question: Question, written: PredictionSet) -> bool:
    """Newer labels win, and on the same labels a round does."""
    served = jobs.served_set(session, question)
    if served is None:
        return rounds.can_learn(session, question)
    if written.label_version == served.label_version:
        return written.round_id is not None
    return written.label_version > served.label_version


def _write_set(
    lease: Lease,
    snapshot: Snapshot,
    predictions: Predictions,
    round_id: str | None,
    pseudo_labels: Labels,
) -> PredictionSet:
    written = PredictionSet(
        job_key=lease.job.key,
        attempt=lease.job.attempt,
        label_version=snapshot.question.label_version,
        round_id=round_id,
        size=len(predictions.models),
        pseudo_label_count=len(pseudo_labels),
    )
    with lease.write() as (session, _):
        session.add(written)
    _write_rows(lease, Prediction, _prediction_rows(written.key, predictions, pseudo_labels))
    return written


def _prediction_rows(
    set_key: int, predictions: Predictions, pseudo_labels: Labels
) -> Iterator[dict[str, Any]]:
    confidence, classes = predictions.probabilities.max(dim=1)
    is_pseudo_label = torch.zeros(len(classes), dtype=torch.bool)
    is_pseudo_label[pseudo_labels.subjects] = (
        classes[pseudo_labels.subjects] == pseudo_labels.classes
    )
    columns = zip(
        classes.tolist(),
        confidence.tolist(),
        predictions.sit_confidence.tolist(),
        is_pseudo_label.tolist(),
        predictions.probabilities.numpy().astype("<f4"),
        strict=True,
    )
    for node, (class_number, surest, sit_confidence, is_pseudo, probabilities) in enumerate(
        columns
    ):
        yield {
            "set_key": set_key,
            "node": node,
            "class_number": class_number,
            "confidence": surest,
            "sit_confidence": None if math.isnan(sit_confidence) else sit_confidence,
            "is_pseudo_label": is_pseudo,
            "model": predictions.models[node],
            "probabilities": probabilities.tobytes(),
        }


def _write_pseudo_labels(lease: Lease, outcome: Outcome) -> None:
    with lease.write() as (session, job):
        # An earlier attempt may have died while writing its own.
        session.execute(delete(PseudoLabel).filter_by(round_key=job.key))
    labels = outcome.checkpoint.pseudo_labels
    columns = (
        labels.subjects.tolist(),
        labels.classes.tolist(),
        outcome.pseudo_label_confidence.tolist(),
    )
    rows = (
        {"round_key": job.key, "node": node, "class_number": chosen, "sit_confidence": confidence}
        for node, chosen, confidence in zip(*columns, strict=True)
    )
    _write_rows(lease, PseudoLabel, rows)


def _write_rows(lease: Lease, table: type, rows: Iterable[dict[str, Any]]) -> None:
    for chunk in chunks(rows):
        with lease.write() as (session, _):
            insert_rows(session, table, chunk)


def delete_unserved(database: Database, question_key: int) -> None:
    """Delete the prediction sets that were replaced, or left behind by a failed attempt."""
    being_written = (Job.status == Status.RUNNING) & (Job.attempt == PredictionSet.attempt)
    query = (
        select(PredictionSet.key, PredictionSet.size)
        .join(Job)
        .join(Question)
        .where(
            Question.key == question_key,
            PredictionSet.key.is_distinct_from(Question.served_key),
            ~being_written,
        )
    )
    with database.read() as session:
        unserved = session.execute(query).all()
    for key, size in unserved:
        for end in range(CHUNK_ROWS, size, CHUNK_ROWS):
            with database.write() as session:
                session.execute(
                    delete(Prediction).where(Prediction.set_key == key, Prediction.node < end)
                )
        with database.write() as session:
            session.execute(delete(PredictionSet).filter_by(key=key))
