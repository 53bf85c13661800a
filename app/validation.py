"""Field types for users' input, and plain words for what is wrong with it."""

import math
import re
from collections.abc import Callable, Sequence, Sized
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, quoted

MAX_ID_BYTES = 1024
_MAX_REPORTED_ERRORS, _MAX_KEYS = 5, 100
# No database stores NUL or half of a surrogate pair, which a text cut in mid-emoji ends with.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.*|1\d{9}(\d{3}|\.\d+)?")

Location = Sequence[int | str]
Locator = Callable[[Location], str]


def few_keys(value: Any) -> Any:
    """Each unknown key would be an error of its own, and a million of those fill the memory."""
    if isinstance(value, dict) and len(value) > _MAX_KEYS:
        raise ValueError(f"has {len(value)} keys, nearly all of them unknown")
    return value


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    _few_keys = model_validator(mode="before")(staticmethod(few_keys))


def storable(value: Any) -> Any:
    """`value` with unstorable characters replaced, at any depth of JSON."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds a number that is not finite")
    return value


def _identifier(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        raise ValueError("must be a string")
    if not value.strip():
        raise ValueError("must not be empty")
    if _UNPRINTABLE.search(value):
        raise ValueError("must not contain line breaks or other control characters")
    if len(value.encode()) > MAX_ID_BYTES:
        raise ValueError(f"must be at most {MAX_ID_BYTES} bytes long")
    return value


def _unambiguous_moment(value: Any) -> Any:
    # Left alone, pydantic would read 20260301 or a spreadsheet's day number as a time in 1970.
    if not _MOMENT.fullmatch(str(value)):
        raise ValueError("must be like 2026-03-01T10:00:00Z, or Unix seconds or milliseconds")
    return value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("is out of range") from error


def at_most(limit_name: str, unit: str) -> WrapValidator:
    """Hold a number, or the length of anything else, to one of the server's limits."""

    def held(value: Any) -> Any:
        amount = len(value) if isinstance(value, Sized) else value
        if amount > limits.limit(limit_name):
            raise ValueError(f"is {limits.over(limit_name, unit)}")
        return value

    def validate(value: Any, inner: Callable[[Any], Any]) -> Any:
        # Items are counted before any is looked at.
        return inner(held(value)) if isinstance(value, list | dict) else held(inner(value))

    return WrapValidator(validate)


Text = Annotated[str, BeforeValidator(storable), at_most("text_characters", "characters")]
NodeId = Annotated[str, BeforeValidator(_identifier)]
Name = Annotated[
    str, Field(max_length=200), BeforeValidator(_identifier), AfterValidator(str.strip)
]
KindName = Annotated[
    str,
    Field(max_length=40),
    BeforeValidator(_identifier),
    AfterValidator(lambda name: "_".join(name.lower().split())),
]
Description = Annotated[
    str, Field(max_length=2000), BeforeValidator(storable), AfterValidator(str.strip)
]
Descriptions = Annotated[dict[Name, Description], at_most("classes", "classes")]
Moment = Annotated[datetime, BeforeValidator(_unambiguous_moment), AfterValidator(_in_utc)]


def json_path(location: Location) -> str:
    """("nodes", 3, "id") is nodes[3].id."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in location)
    return storable("".join(parts)).removeprefix(".") or "The body"


def describe(errors: Sequence[Any], locate: Locator = json_path) -> str:
    """One sentence for each of pydantic's first few errors."""
    sentences = [_sentence(error, locate) for error in errors[:_MAX_REPORTED_ERRORS]]
    if len(errors) > _MAX_REPORTED_ERRORS:
        sentences.append(f"There are {len(errors) - _MAX_REPORTED_ERRORS} more errors.")
    return " ".join(sentences)


def _sentence(error: Any, locate: Locator) -> str:
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "unknown key; correct or remove it"
    elif error["type"] in ("model_type", "model_attributes_type", "dict_type"):
        message = "must be a JSON object"
    elif isinstance(error.get("input"), str):
        message += f" (got {quoted(error['input'])})"
    return f"{locate(error['loc'])}: {message}."


def parse[M: BaseModel](model: type[M], data: Any, locate: Locator = json_path) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(describe(error.errors(include_url=False), locate)) from None
