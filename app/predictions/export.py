"""Predictions as a stream of CSV or JSON Lines."""

import csv
import io
from collections.abc import Iterable, Iterator

from sitgraph.app.auth.access import Access
from sitgraph.app.graphs.service import question_of
from sitgraph.app.predictions import service
from sitgraph.app.predictions.schemas import NodePrediction, PredictionsRequest

MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_COLUMNS = ("node", "label", "confidence", "source", "round", "model", "sit_confidence")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export(access: Access, graph_id: str, request: PredictionsRequest) -> Iterator[str]:
    """The first piece comes once the request is known to be good, and may be empty."""
    with access.read() as session:
        question = question_of(session, graph_id, "node")
        batches = service.stream(
            session, service.matching(session, question, request), question.classes
        )
        if request.format == "csv":
            yield _csv([[*_COLUMNS, *(f"p({name})" for name in question.classes)]])
            yield from (_csv(map(_cells, batch)) for batch in batches)
        else:
            yield ""
            yield from ("".join(f"{row.model_dump_json()}\n" for row in batch) for batch in batches)


def _cells(prediction: NodePrediction) -> list[object]:
    cells = [getattr(prediction, column) for column in _COLUMNS]
    return [*map(_inert, cells), *prediction.probabilities.values()]


def _inert(cell: object) -> object:
    """A spreadsheet shows a cell that starts with an apostrophe, and never runs it."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def _csv(rows: Iterable[list[object]]) -> str:
    text = io.StringIO()
    # With all text quoted, a spreadsheet that splits on `;` finds no formula inside a cell either.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
