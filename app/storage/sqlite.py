"""SQLite: one file, and one writer at a time."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event

from sitgraph.app.storage.glances import SqliteGlances

_BUSY_SECONDS, _READER_PATIENCE_SECONDS = 120, 3


class Sqlite:
    def __init__(self, url: URL) -> None:
        self.path = Path(url.database or "")
        self.readers = create_engine(
            url, max_overflow=-1, hide_parameters=True, connect_args={"timeout": _BUSY_SECONDS}
        )
        event.listen(self.readers, "connect", _configure)
        event.listen(self.readers, "begin", _begin)
        self.writers = self.readers.execution_options(writes=True)
        self.glances = SqliteGlances(self.path)
        self._writing = threading.Lock()

    def turn(self, line: str | None) -> AbstractContextManager[object]:
        """SQLite's own writers sleep and try again, which starves some. Ours stand in one line."""
        return self._writing

    def scrub(self, *, rewrite: bool) -> bool:
        """Empty the log, which holds old pages. Returns False if a reader still needs them.

        Deleted rows are zeroed, but only a `rewrite` reaches the copies that moving them has left.
        """
        with self._writing, self.readers.connect() as connection:
            cursor = connection.connection.cursor()
            try:
                if rewrite:
                    cursor.execute("VACUUM")
                # Writers wait for as long as we do.
                cursor.execute(f"PRAGMA busy_timeout = {rewrite * _READER_PATIENCE_SECONDS * 1000}")
                return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{self.path}.lock"):
            # SQLite gives its journals the mode of this file. Opening a file that is already there
            # would drop the locks that this process holds on it.
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with self.writers.connect() as connection:
                # SQLite alters a table by replacing it, which would cascade to its children's rows.
                connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
                try:
                    with connection.begin():
                        yield connection
                finally:
                    connection.invalidate()


def _configure(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
        "secure_delete = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A reader that later tries to write fails at once, whatever the timeout, so writers say so.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
