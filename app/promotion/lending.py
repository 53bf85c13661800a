"""Making a set fit the graph as it is now, which may have changed since the set was written."""

from sqlalchemy import delete, exists, func, insert, literal, select
from sqlalchemy.orm import Session

from sitgraph.app.predictions.overlay import QUICK_LENDER
from sitgraph.app.tables import (
    Node,
    Prediction,
    PredictionSet,
    Question,
    changed_since,
    is_node,
)


def lend(session: Session, question: Question, lender: PredictionSet, to: PredictionSet) -> None:
    """Nodes that are newer than `to` keep their predictions until it has scored them."""
    if question.is_link or to.scored_version == question.graph.version:
        return
    newer = select(Node.number).where(
        Node.graph_key == question.graph_key, changed_since(to.scored_version)
    )
    rows = Prediction.__table__
    columns = dict(rows.c.items()) | {
        "set_key": literal(to.key),
        "lent_by": func.coalesce(rows.c.lent_by, lender.round_id or QUICK_LENDER),
    }
    lent = select(*columns.values()).where(rows.c.set_key == lender.key, rows.c.node.in_(newer))
    nodes = lent.with_only_columns(rows.c.node).correlate(None)
    session.execute(delete(Prediction).filter_by(set_key=to.key).where(Prediction.node.in_(nodes)))
    session.execute(insert(Prediction).from_select(list(columns), lent))
    _recount(session, to)


def drop_deleted(session: Session, question: Question, written: PredictionSet) -> None:
    """A job writes rows for the nodes that it began with."""
    if not question.is_link and written.graph_version < question.graph.deleted_version:
        lives = exists().where(is_node(question, Prediction.node))
        session.execute(delete(Prediction).where(Prediction.set_key == written.key, ~lives))
        _recount(session, written)


def _recount(session: Session, changed: PredictionSet) -> None:
    changed.size = session.scalars(
        select(func.count()).where(Prediction.set_key == changed.key)
    ).one()
