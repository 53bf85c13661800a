"""Reading the explanation that was stored with a prediction."""

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app.errors import NotFound, quoted
from sitgraph.app.explanations.schemas import Answer, Driver, Explanation
from sitgraph.app.graphs.service import question_of
from sitgraph.app.predictions import service as predictions
from sitgraph.app.promotion.service import require_explained
from sitgraph.app.tables import DRIVERS, Node, Prediction, Question


def explain(session: Session, node_id: str, graph_id: str | None) -> Explanation:
    found = predictions.find(session, node_id, graph_id)
    question = question_of(session, found.graph)
    if question.served_key is None:
        raise NotFound(
            f"No model is served yet: node {quoted(node_id)} has only an expert's label."
        )
    require_explained(session, question.served_key)
    row, classes = session.get_one(Prediction, (question.served_key, found.number)), found.classes
    assert row.drivers
    assert row.text_class_number is not None
    [stored] = np.frombuffer(row.drivers, DRIVERS)
    return Explanation(
        prediction=predictions.prediction(found, classes),
        model_answer=Answer(label=classes[row.class_number], confidence=row.confidence),
        text_alone=Answer(label=classes[row.text_class_number], confidence=row.text_confidence),
        graph_share=round(float(stored["graph_share"]), 3),
        labelled_nodes=_drivers(session, question, stored["labels"], stored["label_shares"]),
        neighbours=_drivers(session, question, stored["neighbours"], stored["neighbour_shares"]),
    )


def _drivers(
    session: Session, question: Question, nodes: np.ndarray, shares: np.ndarray
) -> list[Driver]:
    share_by_node = dict(zip(nodes[shares > 0].tolist(), shares[shares > 0].tolist(), strict=True))
    query = predictions.predictions_of(question.served_key).add_columns(Node.number, Node.text)
    rows = session.execute(
        query.where(Question.key == question.key, Node.number.in_(share_by_node))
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
