"""Reading the explanation that was stored with a prediction."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.errors import NotFound, quoted
from sitgraph.app.explanations.schemas import Answer, Driver, Explanation
from sitgraph.app.graphs.service import question_of
from sitgraph.app.predictions import overlay
from sitgraph.app.predictions import service as predictions
from sitgraph.app.predictions.overlay import predictions_of
from sitgraph.app.promotion.service import require_explained
from sitgraph.app.tables import DRIVERS, Node, Prediction, Question


def explain(session: Session, node_id: str, graph_id: str | None) -> Explanation:
    found = predictions.find(session, node_id, graph_id)
    question = question_of(session, found.graph)
    row = session.scalar(
        select(Prediction).filter_by(set_key=question.served_key, node=found.number)
    )
    if row is None:
        raise NotFound(
            f"No model has scored node {quoted(node_id)} yet: it has only an expert's label."
        )
    require_explained(session, question.served_key)
    classes = found.classes
    assert row.drivers
    [stored] = np.frombuffer(row.drivers, DRIVERS)
    return Explanation(
        prediction=predictions.prediction(found, classes),
        model_answer=Answer(label=classes[row.class_number], confidence=row.confidence),
        text_alone=None
        if row.text_class_number is None
        else Answer(label=classes[row.text_class_number], confidence=row.text_confidence),
        graph_share=round(float(stored["graph_share"]), 3),
        labelled_nodes=_drivers(session, question, stored["labels"], stored["label_shares"]),
        neighbours=_drivers(session, question, stored["neighbours"], stored["neighbour_shares"]),
    )


def _drivers(
    session: Session, question: Question, nodes: np.ndarray, shares: np.ndarray
) -> list[Driver]:
    share_by_node = dict(zip(nodes[shares > 0].tolist(), shares[shares > 0].tolist(), strict=True))
    query = predictions_of(question.served_key).add_columns(Node.number, Node.text)
    rows = session.execute(
        query.where(
            Question.key == question.key,
            Node.number.in_(share_by_node),
            overlay.class_number.is_not(None),
        )
    )
    return [
        Driver(
            node=row.id,
            text=row.text,
            label=question.classes[row.class_number],
            source=row.source,
            share=round(share_by_node[row.number], 3),
        )
        for row in sorted(rows, key=lambda row: -share_by_node[row.number])
    ]
