"""Deleting what old and failed jobs leave, in short transactions. A round's own record stays."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.promotion import service as promotion
from sitgraph.app.storage.bulk import CHUNK_ROWS
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Job, Prediction, PredictionSet, PseudoLabel, Round, Status

_being_written = (Job.status == Status.RUNNING) & (Job.attempt == PredictionSet.attempt)


def delete_leftovers(database: Database, question_key: int) -> None:
    @contextmanager
    def turn() -> Iterator[Session]:
        with database.write() as session:
            questions.lock(session, question_key)
            yield session

    unkept = (
        select(PredictionSet.key)
        .join(Job)
        .where(Job.question_key == question_key, ~PredictionSet.kept, ~_being_written)
    )
    with database.write() as session:
        if question := questions.lock(session, question_key):
            promotion.retire_old_sets(session, question)
        leftovers = session.execute(unkept.add_columns(PredictionSet.size)).all()
    for key, size in leftovers:
        # Asked again each time, since a restore may have given the key to another set.
        still = unkept.where(PredictionSet.key == key).correlate(None).scalar_subquery()
        for end in range(CHUNK_ROWS, size, CHUNK_ROWS):
            with turn() as session:
                session.execute(
                    delete(Prediction).where(Prediction.set_key == still, Prediction.node < end)
                )
        with turn() as session:
            session.execute(delete(PredictionSet).where(PredictionSet.key == still))
            _strip_rounds(session, question_key)


def _strip_rounds(session: Session, question_key: int) -> None:
    """The next round needs the last one with weights, and scoring pairs any that is kept."""
    own = select(Round.key).join(Job).where(Job.question_key == question_key)
    newest_first = own.order_by(Round.key.desc())
    needed = {
        *session.scalars(newest_first.where(Round.weights.is_not(None)).limit(1)),
        *session.scalars(own.where(exists().where(PredictionSet.round_id == Round.id))),
    }
    succeeded = newest_first.where(Job.status == Status.SUCCEEDED)
    latest = session.scalars(succeeded.limit(promotion.kept_rounds(session)))
    spent = own.where(Job.finished_at.is_not(None), Round.key.not_in(needed)).correlate(None)
    session.execute(
        delete(PseudoLabel).where(
            PseudoLabel.round_key.in_(spent.where(Round.key.not_in(list(latest))))
        )
    )
    session.execute(
        update(Round).where(Round.key.in_(spent), Round.weights.is_not(None)).values(weights=None)
    )
