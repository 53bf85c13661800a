"""Telling the labels that people gave from the rest of an export."""

from collections.abc import Sequence

from sitgraph.app.errors import Invalid
from sitgraph.app.files.formulas import PSEUDO_LABEL_COLUMNS
from sitgraph.app.files.table import Batch
from sitgraph.app.uploads.content import Findings

_PREDICTIONS = {"label", "confidence", "source"}


def expert_labels(batch: Batch, file_name: str, label_columns: Sequence[str]) -> Batch:
    """The model's answers in our own exports must not come back as labels."""
    if "label" not in label_columns:
        return batch
    if not batch.cells.keys() >= _PREDICTIONS:
        if batch.cells.keys() >= PSEUDO_LABEL_COLUMNS.keys():
            raise Invalid(
                f"{file_name} holds a model's pseudo-labels, not an expert's labels. Once people "
                "have checked them, remove the column sit_confidence."
            )
        return batch
    answers = zip(batch.cells["label"], batch.cells["source"], strict=True)
    labels = [None if source in ("model", "pseudo") else label for label, source in answers]
    return Batch(batch.cells | {"label": labels}, batch.places)


def count_ties(batch: Batch, label_columns: Sequence[str], findings: Findings) -> None:
    """Where a project has several sets of choices, each has its own column of ties."""
    for column in label_columns:
        ties = batch.cells.get(f"tied_{column}") or batch.cells.get("tied_labels", ())
        findings.report.tied_labels += sum(map(bool, ties))
