"""Writing a job's rows in short transactions, so that labels and heartbeats pass."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import delete
from torch import Tensor

from sitgraph.app.audits import measurements
from sitgraph.app.storage.bulk import chunks, insert_rows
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
    rows: Iterable[dict[str, Any]] = ()
    if isinstance(task, NodeTask):
        predictions = outcome.predictions if outcome else Predictions.quick(quick.probabilities)
        local = LocalModel.fit(graph.graph, graph.views, predictions.probabilities)
        written.local_model = safetensors.torch.save(local.tensors())
        lease.pause()
        explanations, numbers = explain(task.quick, predictions.classes), graph.numbering.numbers
        rows = prediction_rows(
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
    _write_rows(lease, Prediction, (row | {"set_key": written.key} for row in rows))
    return written.key


def prediction_rows(
    predictions: Predictions,
    explanations: Explanations,
    pseudo_labels: Labels,
    numbers: Tensor,
    text_versions: Sequence[int],
) -> Iterator[dict[str, Any]]:
    """`numbers` has that of each predicted node, and then of any other that explains one."""
    confidence, classes = predictions.probabilities.max(dim=1)
    text_confidence, text_classes = explanations.text_probabilities.max(dim=1)
    is_pseudo_label = torch.zeros(len(classes), dtype=torch.bool)
    is_pseudo_label[pseudo_labels.subjects] = (
        classes[pseudo_labels.subjects] == pseudo_labels.classes
    )
    columns: dict[str, Iterable[Any]] = {
        "node": numbers[: len(classes)].tolist(),
        "text_version": text_versions,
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
        "drivers": _packed(explanations, numbers),
    }
    for row in zip(*columns.values(), strict=True):
        yield dict(zip(columns, row, strict=True))


def _packed(explanations: Explanations, numbers: Tensor) -> list[bytes]:
    records = np.empty(len(explanations.graph_share), DRIVERS)
    records["labels"] = numbers[explanations.labels.nodes]
    records["label_shares"] = explanations.labels.shares
    records["neighbours"] = numbers[explanations.neighbours.nodes]
    records["neighbour_shares"] = explanations.neighbours.shares
    records["graph_share"] = explanations.graph_share
    return records.view(f"V{DRIVERS.itemsize}").tolist()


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
        lease.pause()
