"""Rows that are read a page at a time, or all at once as a file."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import BigInteger, ColumnElement, literal
from sqlalchemy.orm import InstrumentedAttribute, Session

from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.storage import plain
from sitgraph.app.storage.plain import Query

Rows = Sequence[Any]
Fields = dict[str, Any]
# Texts may be huge, and one column of a batch can hold only 2 GB.
_STREAMED_ROWS, _STREAMED_TEXTS = 2000, 250


@dataclass(frozen=True)
class Listing[T: BaseModel]:
    """`columns` are those of CSV and Parquet, which are flat, and `cells` makes them of fields.

    `by_column` spares a long file an `item` for each row. It gives the same fields for many rows
    at once, with a column of texts or numbers in the place of each value.

    A `ranking` orders the rows before their `position` does. No index holds that order, so its
    cursor counts the rows that have been passed.
    """

    query: Query
    position: InstrumentedAttribute[int]
    item: Callable[[Any], T]
    columns: Mapping[str, type]
    cells: Callable[[Fields], Fields] = dict
    ranking: Sequence[ColumnElement[Any]] = ()
    by_column: Callable[[Rows], Fields] | None = None

    @property
    def _ordered(self) -> Query:
        return self.query.order_by(*self.ranking, self.position)

    def page(self, session: Session, paging: PageRequest) -> Page[T]:
        if not self.ranking:
            return page(session, self.query, self.position, paging, self.item)
        passed, limit = paging.cursor or 0, paging.limit
        query = self._ordered.offset(literal(passed, BigInteger)).limit(limit + 1)
        rows = session.execute(query).all()
        following = passed + limit if len(rows) > limit else None
        return Page(items=list(map(self.item, rows[:limit])), next=following)

    def converted[R](self, session: Session, convert: Callable[[Rows], R]) -> Generator[R]:
        """Every row, in batches. A thread converts one while the database finds the next."""
        size = _STREAMED_TEXTS if "text" in self.columns else _STREAMED_ROWS
        batches = (plain.batches if self.by_column else streamed)(session, self._ordered, size)
        with closing(batches), ThreadPoolExecutor(1) as converter:
            waiting: list[Future[R]] = []
            for rows in batches:
                waiting.append(converter.submit(convert, rows))
                if len(waiting) > 1:
                    yield waiting.pop(0).result()
            yield from (last.result() for last in waiting)

    def flat(self, rows: Rows) -> Fields:
        """The `columns` of a batch."""
        if self.by_column:
            return self.cells(self.by_column(rows))
        cells = [self.cells(vars(item)) for item in map(self.item, rows)]
        return {name: [row[name] for row in cells] for name in self.columns}


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def streamed(session: Session, query: Query, size: int | None = None) -> Generator[Rows]:
    query = query.execution_options(yield_per=size or _STREAMED_ROWS)
    with session.connection().execute(query) as rows:
        yield from rows.partitions()
