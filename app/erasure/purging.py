"""Ridding the database's files of what has been deleted from its tables."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from sitgraph.app.storage.bulk import insert_new_rows
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Node, SharedSetting, TextVector

_DUE = "purges_due"


def drop_unused_vectors(session: Session, among: Sequence[bytes] | None = None) -> None:
    """Graphs share them. If an upload is about to need one, its worker makes it again."""
    unused = delete(TextVector).where(~exists().where(Node.text_hash == TextVector.text_hash))
    session.execute(unused if among is None else unused.where(TextVector.text_hash.in_(among)))


def request_purge(session: Session) -> None:
    """In the transaction that erases, so that no crash can leave the purge undone."""
    insert_new_rows(session, SharedSetting, [{"name": _DUE, "value": 0}])
    due = update(SharedSetting).filter_by(name=_DUE)
    session.execute(due.values(value=SharedSetting.value + 1))


def purge(database: Database) -> None:
    """Do what has been requested. Housekeeping tries again if a long read is in the way."""
    with database.read() as session:
        due = session.scalar(select(SharedSetting.value).filter_by(name=_DUE))
    if due:
        with database.write() as session:
            drop_unused_vectors(session)
    if database.scrub(rewrite=bool(due)) and due:
        with database.write() as session:
            session.execute(delete(SharedSetting).filter_by(name=_DUE, value=due))
