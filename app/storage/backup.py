"""Backups. Whichever the database, a backup is one SQLite file with the same schema."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import LargeBinary, func, select, update
from sqlalchemy import Table as CoreTable
from sqlalchemy.orm import Session

from sitgraph.app.changes import service as changes
from sitgraph.app.errors import Conflict, Malformed, NotFound
from sitgraph.app.settings import Settings
from sitgraph.app.storage.bulk import CHUNK_ROWS, insert_rows
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.failures import explained
from sitgraph.app.storage.postgres import is_postgres, lock_tables
from sitgraph.app.storage.schema import known_revisions, migrate, revision_of
from sitgraph.app.storage.sqlite import Sqlite
from sitgraph.app.tables import Change, Graph, Job, SharedSetting, Table, Token, Worker, now

# These tell of the processes that are running, not of the data.
_LEFT_OUT = (Worker.__tablename__, SharedSetting.__tablename__)
_TABLES = [table for table in Table.metadata.sorted_tables if table.name not in _LEFT_OUT]
_LARGE_BLOBS = {"weights", "transforms", "tensors", "draws", "content", "local_model"}


def back_up(database: Database, path: Path) -> None:
    """One consistent snapshot, which holds up nobody. `path` appears whole or not at all."""
    if path.exists():
        raise Conflict(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise NotFound(f"There is no folder {path.parent}.")
    with explained(), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        if isinstance(database.backend, Sqlite):
            source = database.backend.path
        else:
            source = _as_sqlite(database, Path(folder))
        _copy_file(source, Path(folder, "backup"))
        Path(folder, "backup").replace(path)


def restore(database: Database, path: Path, *, replace: bool) -> int:
    """In one transaction, so that it can run while serving. Returns how many graphs there are."""
    with explained(), _opened(path) as backup, backup.read() as source:
        migrate(database)
        with database.write() as target:
            lock_tables(target, [table.name for table in _TABLES])
            if not replace and any(
                target.scalar(select(each.key).limit(1)) for each in (Graph, Token)
            ):
                raise Conflict(
                    f"{database.backend} holds graphs or tokens. Add --replace to discard them."
                )
            with _keeping_what_guards(source, target):
                for table in reversed(_TABLES):
                    target.execute(table.delete())
                _copy_tables(source, target)
                if is_postgres(target):
                    _resume_numbering(target)
            # Whichever workers held these jobs, their work rests on other data.
            target.execute(update(Job).values(lease_expires_at=None))
            target.execute(update(Graph).values(restored_at=now()))
            changes.record(target, "restore", details={"replace": replace})
            return target.scalar(select(func.count(Graph.key))) or 0


@contextmanager
def _keeping_what_guards(source: Session, target: Session) -> Iterator[None]:
    """Going back in time neither revives a token nor erases the audit log."""
    revoked = target.execute(
        select(Token.id, Token.revoked_at).where(Token.revoked_at.is_not(None))
    ).all()
    backed_up = set(source.execute(select(Change.at, Change.action)))
    entries = select(*(column for column in Change.__table__.c if not column.primary_key))
    others = [
        dict(row._mapping)
        for row in target.execute(entries.order_by(Change.key))
        if (row.at, row.action) not in backed_up
    ]
    yield
    for token_id, at in revoked:
        target.execute(update(Token).filter_by(id=token_id).values(revoked_at=at))
    insert_rows(target, Change, others)


def _as_sqlite(database: Database, folder: Path) -> Path:
    with database.read() as source:
        if (found := revision_of(source.connection())) != known_revisions()[0]:
            raise Conflict(
                f"{database.backend} has {f'the schema {found}' if found else 'no data'}. Back it "
                "up with the release that serves it."
            )
        with closing(_scratch(folder)) as copy:
            migrate(copy)
            with copy.write() as target:
                _copy_tables(source, target)
    return folder / "sitgraph.db"


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    """A copy of the backup in this release's schema."""
    with tempfile.TemporaryDirectory() as folder, closing(_scratch(Path(folder))) as copy:
        _copy_file(path, Path(folder, "sitgraph.db"))
        migrate(copy)
        yield copy


def _scratch(folder: Path) -> Database:
    return Database(Settings(home=folder, database_url=None))


def _copy_file(source: Path, target: Path) -> None:
    """By SQLite itself, which takes in its log and notices damage."""
    if not source.is_file():
        raise NotFound(f"There is no file {source}.")
    target.touch(mode=0o600)
    try:
        with explained(), closing(sqlite3.connect(source)) as connection:
            connection.execute("SELECT count(*) FROM alembic_version, graphs")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.DatabaseError as error:
        raise Malformed(f"{source} is damaged, or is not SIT-Graph's: {error}.") from None


def _copy_tables(source: Session, target: Session) -> None:
    for table in _TABLES:
        rows = source.execute(select(table), execution_options={"yield_per": _rows_at_once(table)})
        for chunk in rows.mappings().partitions():
            insert_rows(target, table, map(dict, chunk))


def _rows_at_once(table: CoreTable) -> int:
    blobs = {column.name for column in table.c if isinstance(column.type, LargeBinary)}
    return 1 if blobs & _LARGE_BLOBS else CHUNK_ROWS


def _resume_numbering(session: Session) -> None:
    for table in _TABLES:
        if (key := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            highest = func.greatest(select(func.max(key)).scalar_subquery(), func.nextval(sequence))
            session.execute(select(func.setval(sequence, highest)))
