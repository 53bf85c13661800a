import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    Json,
    ValidationError,
    WrapValidator,
)

from sitgraph.app.validation import MAX_ID_BYTES, Input, at_most, storable

_MAX_COLUMNS, _EXAMPLE = 20, '{"thread": "t9"}'


def _as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, int | float) else storable(value)


def _as_one_error(value: Any, inner: Callable[[Any], Any]) -> Any:
    try:
        return inner(value)
    except ValidationError:
        raise ValueError(
            f"must be a JSON object such as {_EXAMPLE}, with at most {_MAX_COLUMNS} columns and "
            f"for each a single value of up to {MAX_ID_BYTES} characters"
        ) from None


_Sought = Annotated[str, Field(max_length=MAX_ID_BYTES), BeforeValidator(_as_text)]
_Values = Annotated[dict[_Sought, _Sought], Field(max_length=_MAX_COLUMNS)]


class NodeFilter(Input):
    id: Annotated[list[str], at_most("page_size", "ids")] = Field(
        default=[], description="Only these nodes."
    )
    search: Annotated[_Sought, AfterValidator(str.strip)] | None = Field(
        default=None,
        description="Only nodes whose text holds this plain text in any case, or whose id it is.",
    )
    metadata: Annotated[Json[_Values] | None, WrapValidator(_as_one_error)] = Field(
        default=None,
        description="Only nodes with all of these whole values, in any case: a JSON object such "
        f"as `{_EXAMPLE}`. A kind of group counts as a column.",
    )


class Matches(BaseModel):
    count: int = Field(examples=[42])


class MetadataColumn(BaseModel):
    name: str = Field(examples=["thread"])
    examples: list[str] = Field(
        description="Its commonest short values among the newest nodes.", examples=[["t9", "t4"]]
    )


class MetadataColumns(BaseModel):
    items: list[MetadataColumn]
