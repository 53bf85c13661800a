"""Writing a job's rows in short transactions, so that labels and heartbeats pass."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import delete

from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import DRIVERS, Prediction, PredictionSet, PseudoLabel
from sitgraph.workers.checkpoints import carried_confidence
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.examples import Head
from sitgraph_core.explanations import Explanations, explain
from sitgraph_core.graph import Labels
from sitgraph_core.rounds import Outcome
from sitgraph_core.serving import QUICK, Predictions
from sitgraph_core.tasks import NodeTask, Task


def write_set(lease: Lease, snapshot: Snapshot, task: Task, outcome: Outcome | None = None) -> int:
    """Write a round's predictions, or else the quick model's, and return the key of their set."""
    quick = task.quick
    pseudo_labels = outcome.checkpoint.pseudo_labels if outcome else Labels.of({})
    written = PredictionSet(
        job_key=lease.job.key,
        attempt=lease.job.attempt,
        label_version=snapshot.question.label_version,
        round_id=snapshot.round.id if outcome and snapshot.round else None,
        size=0 if task.is_link else len(task),
        pseudo_label_count=len(pseudo_labels),
        weights={name: round(weight, 3) for name, weight in quick.weights_by_name.items()},
    )
    if task.is_link:
        head = outcome.stand_in if outcome else Head(quick.weight, quick.bias)
        written.link_model = outcome.stand_in_name if outcome else QUICK
        written.link_head = safetensors.torch.save(
            {name: part.clone() for name, part in head._asdict().items()}
        )
    with lease.write() as (session, _):
        session.add(written)
    if isinstance(task, NodeTask):
        predictions = outcome.predictions if outcome else Predictions.quick(quick.probabilities)
        explanations = explain(task.quick, predictions.classes)
        _write_rows(lease, Prediction, _rows(written.key, predictions, explanations, pseudo_labels))
    return written.key


def _rows(
    set_key: int, predictions: Predictions, explanations: Explanations, pseudo_labels: Labels
) -> Iterator[dict[str, Any]]:
    confidence, classes = predictions.probabilities.max(dim=1)
    text_confidence, text_classes = explanations.text_probabilities.max(dim=1)
    is_pseudo_label = torch.zeros(len(classes), dtype=torch.bool)
    is_pseudo_label[pseudo_labels.subjects] = (
        classes[pseudo_labels.subjects] == pseudo_labels.classes
    )
    columns: dict[str, Iterable[Any]] = {
        "node": range(len(classes)),
        "class_number": classes.tolist(),
        "confidence": confidence.tolist(),
        "sit_confidence": (
            None if math.isnan(value) else value for value in predictions.sit_confidence.tolist()
        ),
        "is_pseudo_label": is_pseudo_label.tolist(),
        "model": predictions.models,
        "probabilities": (row.tobytes() for row in predictions.probabilities.numpy().astype("<f4")),
        "text_class_number": text_classes.tolist(),
        "text_confidence": text_confidence.tolist(),
        "drivers": _packed(explanations),
    }
    for row in zip(*columns.values(), strict=True):
        yield dict(zip(columns, row, strict=True), set_key=set_key)


def _packed(explanations: Explanations) -> list[bytes]:
    records = np.empty(len(explanations.graph_share), DRIVERS)
    records["labels"] = explanations.labels.nodes
    records["label_shares"] = explanations.labels.shares
    records["neighbours"] = explanations.neighbours.nodes
    records["neighbour_shares"] = explanations.neighbours.shares
    records["graph_share"] = explanations.graph_share
    return records.view(f"V{DRIVERS.itemsize}").tolist()


def write_pseudo_labels(lease: Lease, task: Task, outcome: Outcome) -> None:
    with lease.write() as (session, job):
        # An earlier attempt may have died while writing its own.
        session.execute(delete(PseudoLabel).filter_by(round_key=job.key))
    labels = task.coded(outcome.checkpoint.pseudo_labels)
    subjects, confidence = labels.subjects.tolist(), outcome.pseudo_label_confidence.tolist()
    # Under `paper`, a pseudo-label outlasts its place in the pool, and then keeps its last c.
    if unanswered := [row for row, c in enumerate(confidence) if math.isnan(c)]:
        with lease.database.read() as session:
            carried = carried_confidence(session, lease.job.question_key)
        for row in unanswered:
            confidence[row] = carried[subjects[row]]
    columns = subjects, labels.classes.tolist(), confidence
    rows = (
        {"round_key": job.key, "subject": subject, "class_number": chosen, "sit_confidence": c}
        for subject, chosen, c in zip(*columns, strict=True)
    )
    _write_rows(lease, PseudoLabel, rows)


def _write_rows(lease: Lease, table: type, rows: Iterable[dict[str, Any]]) -> None:
    for chunk in chunks(rows):
        with lease.write() as (session, _):
            insert_rows(session, table, chunk)
