"""Predictions as a listing, for pages and for files."""

from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Fields, Listing, Rows
from sitgraph.app.exports.schemas import PredictionWithText
from sitgraph.app.files.formulas import PREDICTION_COLUMNS
from sitgraph.app.predictions import overlay, service
from sitgraph.app.predictions.schemas import NodePrediction, PredictionsRequest
from sitgraph.app.tables import Node, Question

_RANKINGS = {
    "upload": (),
    "most_confident": (overlay.confidence.desc(),),
    "least_confident": (overlay.confidence.asc(),),
}


def predictions(
    session: Session, question: Question, request: PredictionsRequest
) -> Listing[PredictionWithText | NodePrediction]:
    query, classes = service.matching(session, question, request), question.classes
    of_classes = [f"p({name})" for name in classes]
    columns = PREDICTION_COLUMNS | dict.fromkeys(of_classes, float)
    if request.text:
        query, columns = query.add_columns(Node.text), columns | {"text": str}

    def item(row: Any) -> NodePrediction:
        prediction = service.prediction(row, classes)
        return PredictionWithText(**vars(prediction), text=row.text) if request.text else prediction

    def by_column(rows: Rows) -> Fields:
        node, class_number, source, packed, round_id, model, sit_confidence, *text = (
            list(map(itemgetter(place), rows)) for place in range(len(rows[0]))
        )
        served = map(service.served_bytes, source, class_number, packed, repeat(len(classes)))
        probabilities = np.frombuffer(b"".join(served), "<f4").reshape(len(rows), -1).astype(float)
        return {
            "node": node,
            "label": [classes[number] for number in class_number],
            "confidence": probabilities[np.arange(len(rows)), class_number],
            "probabilities": dict(zip(classes, probabilities.T, strict=True)),
            "source": source,
            "round": round_id,
            "model": model,
            "sit_confidence": sit_confidence,
        } | dict(zip(["text"], text, strict=False))

    def cells(fields: Fields) -> Fields:
        return fields | dict(zip(of_classes, fields["probabilities"].values(), strict=True))

    return Listing(query, Node.number, item, columns, cells, _RANKINGS[request.order], by_column)
