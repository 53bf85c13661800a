"""Rows that are read a page at a time, or all at once as a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import BigInteger, ColumnElement, Row, Select, literal
from sqlalchemy.orm import InstrumentedAttribute, Session

from sitgraph.app.pages import Page, PageRequest, page

T = TypeVar("T", bound=BaseModel)
_STREAMED_ROWS = 2000


@dataclass(frozen=True)
class Listing(Generic[T]):
    """`columns` are those of CSV and Parquet, which are flat, and `cells` gives an item's.

    A `ranking` orders the rows before their `position` does. No index holds that order, so its
    cursor counts the rows that have been passed.
    """

    query: Select[*tuple[Any, ...]]
    position: InstrumentedAttribute[int]
    item: Callable[[Any], T]
    columns: Mapping[str, type]
    cells: Callable[[T], Mapping[str, Any]] = vars
    ranking: Sequence[ColumnElement[Any]] = ()

    @property
    def _ordered(self) -> Select[*tuple[Any, ...]]:
        return self.query.order_by(*self.ranking, self.position)

    def page(self, session: Session, paging: PageRequest) -> Page[T]:
        if not self.ranking:
            return page(session, self.query, self.position, paging, self.item)
        passed, limit = paging.cursor or 0, paging.limit
        query = self._ordered.offset(literal(passed, BigInteger)).limit(limit + 1)
        rows = session.execute(query).all()
        following = passed + limit if len(rows) > limit else None
        return Page(items=list(map(self.item, rows[:limit])), next=following)

    def items(self, session: Session) -> Iterator[list[T]]:
        for rows in streamed(session, self._ordered):
            yield list(map(self.item, rows))

    def rows(self, session: Session) -> Iterator[list[list[Any]]]:
        for items in self.items(session):
            yield [[cells[name] for name in self.columns] for cells in map(self.cells, items)]


def streamed(
    session: Session, query: Select[*tuple[Any, ...]]
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    with session.connection().execute(query.execution_options(yield_per=_STREAMED_ROWS)) as rows:
        yield from rows.partitions()
