"""Deleting the rows that have served their purpose. Old rounds go in workers/retention.py."""

from datetime import timedelta

from sqlalchemy import delete, exists, select

from sitgraph.app import questions
from sitgraph.app.erasure.purging import purge
from sitgraph.app.erasure.service import erase_expired
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Delivery, Job, Kind, PredictionSet, Receipt, Worker, now

EVERY_SECONDS = 60
_RECEIPTS, _DELIVERIES, _JOBS = timedelta(days=1), timedelta(days=30), timedelta(days=1)


def tidy(database: Database) -> None:
    erase_expired(database)
    _delete_spent_rows(database)
    purge(database)


def _delete_spent_rows(database: Database) -> None:
    for table, is_old in (
        (Receipt, Receipt.created_at < now() - _RECEIPTS),
        (Delivery, (Delivery.created_at < now() - _DELIVERIES) & Delivery.due_at.is_(None)),
        (Worker, Worker.expires_at < now()),
    ):
        with database.write() as session:
            session.execute(delete(table).where(is_old))

    is_spent = (
        (Job.kind != Kind.ROUND)
        & (Job.finished_at < now() - _JOBS)
        & ~exists().where(PredictionSet.job_key == Job.key)
    )
    with database.read() as session:
        owners = session.scalars(select(Job.question_key).where(is_spent).distinct()).all()
    for key in owners:
        with database.write() as session:
            questions.lock(session, key)
            session.execute(delete(Job).where(Job.question_key == key, is_spent))
