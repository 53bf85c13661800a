"""Lists, a page at a time. A cursor is a position in an index, so deep pages cost no more."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, Select, literal
from sqlalchemy.orm import InstrumentedAttribute, Session

from sitgraph.app.validation import Input, at_most

PageSize = Annotated[int, Field(ge=1), at_most("page_size", "items")]


class PageRequest(Input):
    limit: PageSize = 100
    cursor: int | None = Field(
        default=None, ge=0, lt=2**63, description="The `next` of the previous page."
    )


class OrderedPageRequest(PageRequest):
    order: Literal["oldest", "newest"] = Field(default="oldest", description="Which come first.")


class Page[T](BaseModel):
    items: list[T]
    next: int | None = Field(description="The cursor of the next page; null on the last.")


def page[T](
    session: Session,
    query: Select[*tuple[Any, ...]],
    position: InstrumentedAttribute[int],
    request: PageRequest,
    convert: Callable[[Any], T],
) -> Page[T]:
    descending = isinstance(request, OrderedPageRequest) and request.order == "newest"
    if request.cursor is not None:
        start = literal(request.cursor, BigInteger)
        query = query.where(position <= start if descending else position >= start)
    query = query.order_by(position.desc() if descending else position)
    query = query.add_columns(position.label("cursor")).limit(request.limit + 1)
    rows = session.execute(query).all()
    following = rows[request.limit].cursor if len(rows) > request.limit else None
    return Page(items=[convert(row) for row in rows[: request.limit]], next=following)
