"""One indexed query, run on the event loop by the driver alone.

A thread, a session and a transaction cost several times as much as such a query, and a single
statement is a snapshot by itself. A glance never makes the loop wait for a lock or a server. When
it fails it finds nothing, and its caller asks again in a session, which retries and explains.
"""

import asyncio
import sqlite3
import time
from collections import namedtuple
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import Dialect, Engine

from sitgraph.app.storage.plain import SQLITE, Query, compiled

_CONNECTIONS, _PATIENCE_SECONDS, _PLAN_SECONDS = 4, 1, 1


class _Prepared:
    """A query whose open parameters are plain texts or numbers."""

    def __init__(self, query: Query, dialect: Dialect) -> None:
        self.sql, self.constants = compiled(query, dialect)
        self.row: Any = namedtuple("Row", query.selected_columns.keys())  # type: ignore[misc]


class SqliteGlances:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    async def rows(self, query: Query, named: Mapping[str, Any]) -> Sequence[Any]:
        prepared, converters = _for_sqlite(query)
        try:
            self._connection = self._connection or self._connect()
            rows = self._connection.execute(prepared.sql, {**prepared.constants, **named})
            return [
                prepared.row._make(
                    convert(cell) if convert else cell
                    for convert, cell in zip(converters, row, strict=True)
                )
                for row in rows.fetchall()
            ]
        except sqlite3.OperationalError:
            return []

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=0, check_same_thread=False)

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()


@lru_cache
def _for_sqlite(query: Query) -> tuple[_Prepared, list[Any]]:
    """With what turns each column into its type, which PostgreSQL's driver does by itself."""
    types = (column.type.dialect_impl(SQLITE) for column in query.selected_columns)
    return _Prepared(query, SQLITE), [each.result_processor(SQLITE, None) for each in types]


class _Connection(psycopg.AsyncConnection[Any]):
    planned_at = 0.0


class PostgresGlances:
    def __init__(self, engine: Engine, set_up: str) -> None:
        self._engine, self._set_up = engine, set_up
        self._prepare = lru_cache(lambda query: _Prepared(query, engine.dialect))
        self._free = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Connection] = []

    async def rows(self, query: Query, named: Mapping[str, Any]) -> Sequence[Any]:
        prepared = self._prepare(query)
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            return []
        try:
            rows = await self._fetch(prepared.sql, {**prepared.constants, **named})
        except psycopg.OperationalError:
            return []
        finally:
            self._free.release()
        return list(map(prepared.row._make, rows))

    async def _fetch(self, sql: str, parameters: Mapping[str, Any]) -> list[Any]:
        connection = self._idle.pop() if self._idle else await self._connect()
        try:
            # Planning costs more than running, but a plan for a tiny table must not outlast it.
            if time.monotonic() > connection.planned_at + _PLAN_SECONDS:
                await connection.execute(f"{self._set_up}; DISCARD PLANS", prepare=False)
                connection.planned_at = time.monotonic()
            rows = await (await connection.execute(sql, parameters, prepare=True)).fetchall()
        except BaseException:
            await connection.close()
            raise
        self._idle.append(connection)
        return rows

    async def _connect(self) -> _Connection:
        arguments, options = self._engine.dialect.create_connect_args(self._engine.url)
        return await _Connection.connect(*arguments, **options, autocommit=True)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().pgconn.finish()
