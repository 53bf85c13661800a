"""What is served for a node, as SQL."""

from typing import Any

from sqlalchemy import Case, ColumnElement, Select, case, func, select

from sitgraph.app.tables import Label, Node, Prediction, PredictionSet, Question

QUICK_LENDER = "quick"

# Experts' labels are laid over the served set as it is read, which is why they show at once.
is_expert = Label.class_number.is_not(None)
class_number: ColumnElement[int] = func.coalesce(Label.class_number, Prediction.class_number)
confidence = case((is_expert, 1.0), else_=Prediction.confidence)
source: Case[Any] = case(
    (is_expert, "expert"), (Prediction.is_pseudo_label, "pseudo"), else_="model"
)
round_id = case(
    (Prediction.lent_by.is_(None), PredictionSet.round_id),
    else_=func.nullif(Prediction.lent_by, QUICK_LENDER),
)


def predictions_of(set_key: Any) -> Select[*tuple[Any, ...]]:
    """Rows for `service.prediction`. `set_key` is a number or a column."""
    return (
        select(
            Node.id,
            class_number.label("class_number"),
            source.label("source"),
            Prediction.probabilities,
            round_id.label("round_id"),
            Prediction.model,
            Prediction.sit_confidence,
        )
        .select_from(Node)
        .join(Question, Question.graph_key == Node.graph_key)
        .outerjoin(Label, (Label.question_key == Question.key) & (Label.subject == Node.number))
        # Naming the question lets PostgreSQL look the set up once, and not again for each node.
        .outerjoin(PredictionSet, (PredictionSet.key == set_key) & Question.key.is_not(None))
        .outerjoin(Prediction, (Prediction.set_key == set_key) & (Prediction.node == Node.number))
    )
