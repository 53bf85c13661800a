"""Queries run by the driver alone, where SQLAlchemy's work on each would cost the most."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from sqlalchemy import Dialect, Select
from sqlalchemy.dialects import sqlite
from sqlalchemy.orm import Session

Query = Select[*tuple[Any, ...]]
SQLITE: Dialect = sqlite.dialect(paramstyle="named")


def compiled(query: Query, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    """The SQL and its parameters by name. Those without a value yet are None."""
    statement = query.compile(dialect=dialect)
    lacking = {name: None for name, bind in statement.binds.items() if bind.required}
    expanded = statement.construct_expanded_state(lacking)
    converters = {
        name: bind.type.dialect_impl(dialect).bind_processor(dialect)
        for bind, name in statement.bind_names.items()
    } | dict(expanded.processors)
    return expanded.statement, {
        name: convert(value) if (convert := converters.get(name)) else value
        for name, value in expanded.parameters.items()
    }


def batches(session: Session, query: Query, size: int) -> Generator[list[tuple[Any, ...]]]:
    """Rows as the driver gives them, so only texts, numbers and bytes are alike on both."""
    connection = session.connection()
    driver: Any = connection.connection
    if connection.dialect.name == SQLITE.name:
        dialect, cursor = SQLITE, driver.cursor()
    else:
        # With a name, the rows stay on the server until they are fetched.
        dialect, cursor = connection.dialect, driver.cursor("batches", binary=True)
    with closing(cursor):
        cursor.execute(*compiled(query, dialect))
        while rows := cursor.fetchmany(size):
            yield rows
