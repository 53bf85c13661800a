"""Writing a job's rows in short transactions, so that labels and heartbeats pass."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import delete
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.audits import measurements
from sitgraph.app.storage.bulk import CHUNK_ROWS, insert_columns
from sitgraph.app.tables import DRIVERS, Prediction, PredictionSet, PseudoLabel
from sitgraph.workers.checkpoints import carried_confidence
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.examples import Head
from sitgraph_core.explanations import Explanations, explain
from sitgraph_core.graph import Labels
from sitgraph_core.local import LocalModel
from sitgraph_core.rounds import Outcome
from sitgraph_core.serving import QUICK, Predictions
from sitgraph_core.tasks import NodeTask, Task

Columns = dict[str, np.ndarray]


def write_set(
    lease: Lease,
    snapshot: Snapshot,
    graph: EncodedGraph,
    task: Task,
    outcome: Outcome | None = None,
) -> int:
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
        graph_version=graph.version,
        scored_version=graph.version,
        basis=graph.basis,
        weights={name: round(weight, 3) for name, weight in quick.weights_by_name.items()},
    )
    columns: Columns = {}
    if isinstance(task, NodeTask):
        predictions = outcome.predictions if outcome else Predictions.quick(quick.probabilities)
        local = LocalModel.fit(graph.graph, graph.views, predictions.probabilities)
        written.local_model = safetensors.torch.save(local.tensors())
        lease.pause()
        explanations, numbers = explain(task.quick, predictions.classes), graph.numbering.numbers
        columns = prediction_columns(
            predictions, explanations, pseudo_labels, numbers, graph.text_versions
        )
    else:
        head = outcome.stand_in if outcome else Head(quick.weight, quick.bias)
        written.link_model = outcome.stand_in_name if outcome else QUICK
        written.link_head = safetensors.torch.save(
            {name: part.clone() for name, part in head._asdict().items()}
        )
    with lease.write() as (session, _):
        session.add(written)
        session.flush()
        measurements.register(session, snapshot.question.key, written, len(snapshot.labels))
    _write_rows(lease, Prediction, columns, set_key=written.key)
    return written.key


def prediction_columns(
    predictions: Predictions,
    explanations: Explanations,
    pseudo_labels: Labels,
    numbers: Tensor,
    text_versions: Sequence[int],
) -> Columns:
    """`numbers` has that of each predicted node, and then of any other that explains one."""
    confidence, classes = predictions.probabilities.max(dim=1)
    text_confidence, text_classes = explanations.text_probabilities.max(dim=1)
    is_pseudo_label = torch.zeros(len(classes), dtype=torch.bool)
    is_pseudo_label[pseudo_labels.subjects] = (
        classes[pseudo_labels.subjects] == pseudo_labels.classes
    )
    columns: dict[str, Any] = {
        "node": numbers[: len(classes)],
        "text_version": text_versions,
        "class_number": classes,
        "confidence": confidence,
        "is_pseudo_label": is_pseudo_label,
        "model": np.array(predictions.models, object),
        "probabilities": _as_bytes(np.ascontiguousarray(predictions.probabilities.numpy(), "<f4")),
        "text_class_number": text_classes,
        "text_confidence": text_confidence,
        "drivers": _as_bytes(_records(explanations, numbers)[:, None]),
        "sit_confidence": np.ma.masked_invalid(predictions.sit_confidence.numpy()),
    }
    return {name: np.asanyarray(values) for name, values in columns.items()}


def _records(explanations: Explanations, numbers: Tensor) -> np.ndarray:
    records = np.empty(len(explanations.graph_share), DRIVERS)
    records["labels"] = numbers[explanations.labels.nodes]
    records["label_shares"] = explanations.labels.shares
    records["neighbours"] = numbers[explanations.neighbours.nodes]
    records["neighbour_shares"] = explanations.neighbours.shares
    records["graph_share"] = explanations.graph_share
    return records


def _as_bytes(rows: np.ndarray) -> np.ndarray:
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def write_pseudo_labels(lease: Lease, graph: EncodedGraph, task: Task, outcome: Outcome) -> None:
    with lease.write() as (session, job):
        # An earlier attempt may have died while writing its own.
        session.execute(delete(PseudoLabel).filter_by(round_key=job.key))
    labels = task.coded(outcome.checkpoint.pseudo_labels)
    subjects, confidence = (
        graph.numbering.stored(labels.subjects).tolist(),
        outcome.pseudo_label_confidence.tolist(),
    )
    # Under `paper`, a pseudo-label outlasts its place in the pool, and then keeps its last c.
    if unanswered := [row for row, c in enumerate(confidence) if math.isnan(c)]:
        with lease.database.read() as session:
            carried = carried_confidence(session, lease.job.question_key)
        for row in unanswered:
            confidence[row] = carried.get(subjects[row], 0.0)
    columns = {"subject": subjects, "class_number": labels.classes, "sit_confidence": confidence}
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    _write_rows(lease, PseudoLabel, arrays, round_key=job.key)


def insert_owned(session: Session, table: type, columns: Columns, **owner: int) -> None:
    size = len(next(iter(columns.values())))
    lists = {name: values.tolist() for name, values in columns.items()}
    insert_columns(session, table, lists | {name: [key] * size for name, key in owner.items()})


def _write_rows(lease: Lease, table: type, columns: Columns, **owner: int) -> None:
    for start in range(0, max(map(len, columns.values()), default=0), CHUNK_ROWS):
        part = {name: values[start : start + CHUNK_ROWS] for name, values in columns.items()}
        with lease.write() as (session, _):
            insert_owned(session, table, part, **owner)
        lease.pause()
