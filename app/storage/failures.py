"""Telling a database that is full or away from a fault of our own."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy.exc import TimeoutError as NoFreeConnection

from sitgraph.app.errors import DatabaseAway, DiskFull, Locked

# By SQLSTATE: connections, deadlocks, too many clients, and shutdowns.
_PASSING = ("08", "40", "53300", "57")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if _is_full(cause):
            raise DiskFull from cause
        if isinstance(cause, psycopg.errors.LockNotAvailable):
            raise Locked from cause
        if _is_away(cause):
            raise DatabaseAway from cause
        raise


def _is_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # Under a quota, or with no room to index its log, SQLite knows only that a write failed.
    full = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
    return isinstance(error, psycopg.errors.DiskFull) or _sqlite_code(error) in full


def _is_away(error: BaseException) -> bool:
    if isinstance(error, psycopg.OperationalError):
        return error.sqlstate is None or error.sqlstate.startswith(_PASSING)
    return isinstance(error, NoFreeConnection) or _sqlite_code(error) == sqlite3.SQLITE_BUSY


def _sqlite_code(error: BaseException | None) -> int | None:
    return getattr(error, "sqlite_errorcode", None)
