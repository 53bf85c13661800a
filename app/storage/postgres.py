"""PostgreSQL: writers run side by side, and keep apart by locks."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from psycopg.errors import DeadlockDetected
from sqlalchemy import (
    URL,
    BigInteger,
    Connection,
    create_engine,
    event,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from sitgraph.app.storage.glances import PostgresGlances

_API, _WORKER = "sitgraph", "sitgraph worker"
_API_STALL_SECONDS = 120
# A server that vanishes without a word must not hang its callers.
_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
# A table that has just grown is taken for tiny, and a join that rereads it for every row for
# cheap. All our joins have a key to go by, and all our cursors are read to the end.
_SET_UP = "SET enable_material = off; SET jit = off; SET cursor_tuple_fraction = 1"
# PostgreSQL's own timeouts miss a client that stalls in the middle of a COPY or a reply.
_END_STALLED = text(
    """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
      AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
      AND extract(epoch FROM clock_timestamp() - state_change) >
          CASE application_name WHEN :worker THEN :worker_seconds WHEN :api THEN :api_seconds END
    """
).bindparams(worker=_WORKER, api=_API, api_seconds=_API_STALL_SECONDS)


class Postgres:
    def __init__(self, url: URL, for_worker: bool) -> None:
        self._url = url
        name = {"application_name": _WORKER if for_worker else _API}
        engine = partial(
            create_engine,
            url.set(drivername="postgresql+psycopg", query={**_TIMEOUTS, **url.query, **name}),
            client_encoding="utf8",
            hide_parameters=True,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )
        # Apart, so that writers who wait for a lock never hold up a reader.
        self.readers = engine(isolation_level="REPEATABLE READ", pool_size=12, max_overflow=8)
        self.writers = engine(isolation_level="READ COMMITTED", pool_size=8, max_overflow=0)
        for each in (self.readers, self.writers):
            event.listen(each, "connect", _configure)
        self.glances = PostgresGlances(self.readers, _SET_UP)
        self._lines = WeakValueDictionary[str, threading.Semaphore]()

    def turn(self, line: str | None) -> AbstractContextManager[object]:
        """Writers of one graph wait here, so that a locked graph cannot take every connection."""
        return self._lines.setdefault(line, threading.Semaphore(2)) if line else nullcontext()

    def __str__(self) -> str:
        return self._url.set(query={}).render_as_string(hide_password=True)

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with Session(self.writers) as session, session.begin():
            lock(session, "migration")
            yield session.connection()


def _configure(connection: Any, _record: object) -> None:
    connection.execute(_SET_UP)
    connection.commit()


def is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def lock(session: Session, name: str) -> None:
    """Hold `name` until the transaction ends. SQLite's one writer holds everything already."""
    if is_postgres(session):
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        session.execute(select(func.pg_advisory_xact_lock(literal(number, BigInteger))))


def lock_tables(session: Session, names: Sequence[str]) -> None:
    """Against writers only. They take tables in any order, so give way to a deadlock and retry."""
    while is_postgres(session):
        try:
            with session.begin_nested():
                session.execute(text(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE"))
            return
        except OperationalError as error:
            if not isinstance(error.orig, DeadlockDetected):
                raise


def limit_wait(session: Session, seconds: float) -> None:
    """Have this transaction raise `Locked` if any lock takes longer."""
    if is_postgres(session):
        session.execute(select(func.set_config("lock_timeout", f"{seconds}s", True)))


def end_stalled_writers(session: Session, lease_seconds: float) -> None:
    """Roll back any process of ours that froze in mid-transaction, and so free its locks."""
    if is_postgres(session):
        session.execute(_END_STALLED, {"worker_seconds": lease_seconds})
