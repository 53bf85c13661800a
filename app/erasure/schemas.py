from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from sitgraph.app.labels.schemas import Training
from sitgraph.app.validation import Input, Moment, Name, NodeId, few_keys

_Ids = Annotated[list[NodeId], Field(fail_fast=True)]


class Erasure(Input):
    """Whatever any of these selects is erased."""

    nodes: _Ids = Field(default=[], examples=[["post-3"]])
    people: _Ids = Field(
        default=[],
        description="The nodes that they are the `author` of, and their engagements and mentions.",
        examples=[[]],
    )
    metadata: Annotated[dict[Name, NodeId], BeforeValidator(few_keys)] = Field(
        default={}, description="The nodes that have all of these values.", examples=[{}]
    )
    before: Moment | None = Field(
        default=None,
        description="The nodes whose `created_at`, or else whose arrival, is earlier.",
        examples=[None],
    )


class Erasable(BaseModel):
    nodes: int = Field(examples=[1])
    engagements: int = Field(description="And mentions, on nodes that stay.", examples=[0])


class Erased(Erasable, Training):
    pass
