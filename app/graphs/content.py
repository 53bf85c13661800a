"""Nodes and edges as callers send them."""

import sys
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, with_config

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.validation import (
    Input,
    KindName,
    Moment,
    Name,
    NodeId,
    Text,
    at_most,
    few_keys,
    storable,
)

_MAX_KINDS = 16
AUTHOR, ENGAGEMENT, MENTION = "author", "engagement", "mention"
REPLY, THREAD, HASHTAG, URL = "reply", "thread", "hashtag", "url"
# What exports put for an account that is gone. It stands for many people, and so joins none.
NOBODY = frozenset({"[deleted]", "[removed]"})


def with_kind(kinds: list[str], name: str, where: str = "") -> list[str]:
    if len(kinds) == _MAX_KINDS:
        raise Invalid(
            f"{where}With {quoted(name)}, the graph is over the limit of {_MAX_KINDS} kinds of "
            f"edges and groups. It has {', '.join(kinds)}. Merge or drop some."
        )
    return [*kinds, name]


def _features(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict) or any(isinstance(item, dict | list) for item in value.values()):
        raise ValueError("must be an object or a list of numbers, strings and booleans")
    if any(isinstance(item, int) and abs(item) > sys.float_info.max for item in value.values()):
        raise ValueError("holds a number that is too large")
    return {name: item for name, item in storable(value).items() if item is not None}


Features = Annotated[
    dict[str, Any],
    BeforeValidator(_features, json_schema_input_type=dict[str, float | str | bool] | list[float]),
]


Groups = Annotated[
    dict[
        KindName,
        Annotated[
            list[NodeId],
            Field(fail_fast=True),
            BeforeValidator(
                lambda names: names if isinstance(names, list) else [names],
                json_schema_input_type=str | list[str],
            ),
            AfterValidator(lambda names: [name for name in names if name not in NOBODY]),
        ],
    ],
    BeforeValidator(few_keys),
]


class NodeCreate(Input):
    id: NodeId
    text: Text
    label: Name | None = None
    features: Features | None = Field(default=None, description="What the model may learn from.")
    created_at: Moment | None = None
    metadata: Annotated[dict[str, Any], BeforeValidator(storable)] | None = Field(
        default=None, description="Stored and returned, but never shown to the model."
    )
    groups: Groups | None = Field(
        default=None,
        description="By kind, the names that join it to every other node that has them.",
        examples=[{"author": "ana", "hashtag": ["flood", "rain"]}],
    )
    parents: Groups | None = Field(
        default=None,
        description="By kind, the ids that it has an edge to, now or once they come.",
        examples=[{"reply": "post-1"}],
    )


# There are millions, and a model takes four times the memory of a dict.
@with_config(Input.model_config)
class EdgeCreate(TypedDict):
    source: NodeId
    target: NodeId
    weight: NotRequired[Annotated[float | None, Field(ge=0, description="1 if absent.")]]
    kind: NotRequired[Annotated[KindName | None, Field(description="`link` if absent.")]]


class Engagement(Input):
    """Nodes that the same user engaged with are a group of the kind `engagement`."""

    user: NodeId
    node: NodeId


# A list stops at its first bad item, since millions of errors would fill the memory.
Nodes = Annotated[list[NodeCreate], Field(fail_fast=True), at_most("nodes", "nodes")]
Edges = Annotated[
    list[Annotated[EdgeCreate, BeforeValidator(few_keys)]],
    Field(fail_fast=True),
    at_most("edges", "edges"),
]
Engagements = Annotated[list[Engagement], Field(fail_fast=True), at_most("edges", "engagements")]
