"""Writing many rows, by column name and without making objects."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from sitgraph.app.storage.postgres import is_postgres

T = TypeVar("T")
Row = dict[str, Any]

# Under SQLite's cap on bound variables, and few enough rows for a short transaction.
CHUNK_ROWS = 5000


def chunks(items: Iterable[T], size: int = CHUNK_ROWS) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert_rows(session: Session, table: Any, rows: Iterable[Row]) -> None:
    """`table` may be a mapped class. Of the defaults, only the database's own apply."""
    table = getattr(table, "__table__", table)
    for chunk in chunks(rows):
        if is_postgres(session):
            _copy(session, table, chunk)
        else:
            session.execute(table.insert(), chunk)


def insert_new_rows(session: Session, table: Any, rows: list[Row]) -> None:
    """Pass over those whose primary key is taken."""
    insert = postgresql.insert if is_postgres(session) else sqlite.insert
    session.execute(insert(table.__table__).on_conflict_do_nothing(), rows)


def _copy(session: Session, table: Table, rows: list[Row]) -> None:
    session.flush()
    connection, names = session.connection(), list(rows[0])
    dialect = connection.dialect
    columns = []
    for name in names:
        values = [row[name] for row in rows]
        convert = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        columns.append(map(convert, values) if convert else values)
    quoted = ", ".join(map(dialect.identifier_preparer.quote, names))
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {table.name} ({quoted}) FROM STDIN") as copy:
        for row in zip(*columns, strict=True):
            copy.write_row(row)
