"""Connections, transactions and migrations."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.orm import Session, sessionmaker

from sitgraph.app.settings import Settings

T = TypeVar("T")

# Under SQLite's cap on bound variables, and few enough rows for a short transaction.
CHUNK_ROWS = 5000
_BUSY_SECONDS = 120


class Database:
    """The caller owns the transaction: services take a session and never commit."""

    def __init__(self, settings: Settings) -> None:
        default = URL.create("sqlite", database=str(settings.home / "sitgraph.db"))
        url = make_url(settings.database_url or default)
        self.path = Path(url.database or "")
        self.engine = create_engine(url, max_overflow=-1, connect_args={"timeout": _BUSY_SECONDS})
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._readers = sessionmaker(self.engine, expire_on_commit=False)
        self._writer_engine = self.engine.execution_options(writes=True)
        self._writers = sessionmaker(self._writer_engine, expire_on_commit=False)

    def read(self) -> AbstractContextManager[Session]:
        """A consistent snapshot, which blocks nobody."""
        return self._readers()

    def write(self) -> AbstractContextManager[Session]:
        """The one writer's turn. It commits at the end, or rolls back on an exception."""
        return self._writers.begin()

    def alembic_config(self, connection: Connection) -> Config:
        config = Config(attributes={"connection": connection})
        location = str(files("sitgraph.migrations"))
        config.set_main_option("script_location", location.replace("%", "%%"))
        return config

    def migrate(self) -> None:
        # SQLite gives its journals the mode of this file.
        self.path.touch(mode=0o600)
        with FileLock(f"{self.path}.lock"), self._writer_engine.connect() as connection:
            # SQLite alters a table by replacing it, which would cascade to its children's rows.
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                command.upgrade(self.alembic_config(connection), "head")
            connection.invalidate()


def _configure(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A reader that later tries to write fails at once, whatever the timeout, so writers say so.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def chunks(items: Iterable[T], size: int = CHUNK_ROWS) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert_rows(session: Session, table: Any, rows: Iterable[dict[str, Any]]) -> None:
    """Bulk insert into a mapped class's table, by column name, without making objects."""
    for chunk in chunks(rows):
        session.execute(table.__table__.insert(), chunk)
