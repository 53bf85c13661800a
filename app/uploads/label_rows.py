"""Telling the labels that people gave from the rest of an export."""

from collections.abc import Sequence

from sitgraph.app.files.table import Batch
from sitgraph.app.uploads.content import Findings

_PREDICTIONS = {"label", "confidence", "source"}


def expert_labels(batch: Batch, label_columns: Sequence[str]) -> Batch:
    """In an export of predictions, the model's answers must not come back as labels."""
    if "label" not in label_columns or not batch.cells.keys() >= _PREDICTIONS:
        return batch
    answers = zip(batch.cells["label"], batch.cells["source"], strict=True)
    labels = [None if source in ("model", "pseudo") else label for label, source in answers]
    return Batch(batch.cells | {"label": labels}, batch.places)


def count_ties(batch: Batch, findings: Findings) -> None:
    findings.report.tied_labels += sum(map(bool, batch.cells.get("tied_labels", ())))
