"""Lists, a page at a time. A cursor is a position in an index, so deep pages cost no more."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from sitgraph.app.validation import Input

T = TypeVar("T")
MAX_PAGE_SIZE = 1000


class PageRequest(Input):
    limit: int = Field(default=100, ge=1, le=MAX_PAGE_SIZE)
    cursor: int | None = Field(
        default=None, ge=0, lt=2**63, description="The `next` of the previous page."
    )


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | None = Field(description="The cursor of the next page; null on the last.")


def page(
    session: Session,
    query: Select[*tuple[Any, ...]],
    position: InstrumentedAttribute[int],
    request: PageRequest,
    convert: Callable[[Any], T],
) -> Page[T]:
    if request.cursor is not None:
        query = query.where(position >= request.cursor)
    query = query.add_columns(position.label("cursor")).order_by(position).limit(request.limit + 1)
    rows = session.execute(query).all()
    following = rows[request.limit].cursor if len(rows) > request.limit else None
    return Page(items=[convert(row) for row in rows[: request.limit]], next=following)
