"""Transactions on either database."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import URL, make_url
from sqlalchemy.orm import Session, sessionmaker

from sitgraph.app.settings import Settings
from sitgraph.app.storage.failures import explained
from sitgraph.app.storage.postgres import Postgres
from sitgraph.app.storage.sqlite import Sqlite


class Database:
    """The caller owns the transaction: services take a session and never commit.

    A session's `info` says which `graphs` it may see, None for all, and whether it `writes`.
    """

    def __init__(self, settings: Settings, *, for_worker: bool = False) -> None:
        default = URL.create("sqlite", database=str(settings.home / "sitgraph.db"))
        url = make_url(settings.database_url or default)
        self.backend = Sqlite(url) if url.drivername == "sqlite" else Postgres(url, for_worker)
        self._readers = sessionmaker(self.backend.readers, expire_on_commit=False)
        self._writers = sessionmaker(self.backend.writers, expire_on_commit=False)
        # Set after each commit that `queued` a job.
        self.work_queued = threading.Event()

    @contextmanager
    def read(self, graphs: Sequence[str] | None = None) -> Iterator[Session]:
        """A consistent snapshot, which blocks nobody."""
        with explained(), self._readers(info={"graphs": graphs}) as session:
            yield session

    @contextmanager
    def write(
        self, graphs: Sequence[str] | None = None, line: str | None = None
    ) -> Iterator[Session]:
        """It commits at the end, or rolls back on an exception. See questions.py for its locks.

        Writers that will want the same lock name the same `line`.
        """
        info = {"graphs": graphs, "writes": True}
        with (
            explained(),
            self.backend.turn(line),
            self._writers(info=info) as session,
            session.begin(),
        ):
            yield session
        if session.info.get("queued"):
            self.work_queued.set()

    def scrub(self, *, rewrite: bool) -> bool:
        """Leave no deleted bytes in SQLite's files, and say if that is done.

        PostgreSQL's files are its operator's.
        """
        with explained():
            return not isinstance(self.backend, Sqlite) or self.backend.scrub(rewrite=rewrite)

    def close(self) -> None:
        self.backend.glances.close()
        self.backend.readers.dispose()
        self.backend.writers.dispose()
