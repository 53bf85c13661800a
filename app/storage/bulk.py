"""Writing many rows, by column name and without making objects."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from sitgraph.app.storage.postgres import is_postgres

Row = dict[str, Any]

# Under SQLite's cap on bound variables, and few enough rows for a short transaction.
CHUNK_ROWS = 5000
_LARGE_CACHE_KIB = 150_000


def chunks[T](items: Iterable[T], size: int = CHUNK_ROWS) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert_rows(session: Session, table: Any, rows: Iterable[Row]) -> None:
    """`table` may be a mapped class. Of the defaults, only the database's own apply."""
    for chunk in chunks(rows):
        insert_columns(session, table, {name: [row[name] for row in chunk] for name in chunk[0]})


def insert_columns(session: Session, table: Any, columns: Mapping[str, Iterable[Any]]) -> None:
    """The same by column, which spares millions of rows a dict each."""
    table = getattr(table, "__table__", table)
    session.flush()
    connection = session.connection()
    dialect, converted = connection.dialect, []
    for name, values in columns.items():
        convert = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        converted.append(map(convert, values) if convert else values)
    rows = list(zip(*converted, strict=True))
    into = f"{table.name} ({', '.join(map(dialect.identifier_preparer.quote, columns))})"
    if is_postgres(session):
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    elif rows:
        marks = ", ".join("?" * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {into} VALUES ({marks})", rows)


@contextmanager
def large_cache(session: Session) -> Iterator[None]:
    """For rows that reach an index in no order. SQLite would read and write a page for each."""
    if is_postgres(session):
        yield
        return
    driver: Any = session.connection().connection.driver_connection
    [usual] = driver.execute("PRAGMA cache_size").fetchone()
    driver.execute(f"PRAGMA cache_size = -{_LARGE_CACHE_KIB}")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA cache_size = {usual}")


def insert_new_rows(session: Session, table: Any, rows: list[Row]) -> None:
    """Pass over those whose primary key is taken."""
    insert = postgresql.insert if is_postgres(session) else sqlite.insert
    session.execute(insert(table.__table__).on_conflict_do_nothing(), rows)
