"""Predictions as a listing, for pages and for files."""

from typing import Any

from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Listing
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

    def cells(item: NodePrediction) -> dict[str, Any]:
        return vars(item) | dict(zip(of_classes, item.probabilities.values(), strict=True))

    return Listing(query, Node.number, item, columns, cells, _RANKINGS[request.order])
