from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from sitgraph.app.tables import Cause, Purpose
from sitgraph.app.validation import Descriptions, Input, Name, NodeId, at_most


class Subject(Input):
    """A `node`, or for the link task a `source` and a `target`."""

    node: NodeId | None = Field(default=None, examples=["post-3"])
    source: NodeId | None = Field(default=None, examples=[None])
    target: NodeId | None = Field(default=None, examples=[None])


class LabelCreate(Subject):
    label: Name = Field(examples=["spam"])


class LabelsCreate(Input):
    labels: Annotated[
        list[LabelCreate], Field(min_length=1, fail_fast=True), at_most("labels", "labels")
    ]
    new_classes: Annotated[list[Name], at_most("classes", "classes")] = Field(
        default=[], description="Classes to add first.", examples=[[]]
    )


class Withdrawal(Input):
    labels: Annotated[
        list[Subject], Field(min_length=1, fail_fast=True), at_most("labels", "labels")
    ]


class _Event(BaseModel):
    label: str | None = Field(
        description="The class's name at the time; null where none was left.", examples=["spam"]
    )
    cause: Cause
    purpose: Purpose
    actor: str = Field(
        description="The name of the token, or of all that voted.", examples=["night shift"]
    )
    created_at: datetime


class LabelEventState(_Event):
    node: str = Field(examples=["post-3"])
    text_version: int = Field(examples=[1])


class PairEventState(_Event):
    source: str = Field(examples=["post-2"])
    target: str = Field(examples=["post-3"])


class DescriptionsUpdate(Input):
    descriptions: Descriptions = Field(
        description="By class. These replace all earlier ones.",
        examples=[{"spam": "Unsolicited adverts and scams"}],
    )


class Training(BaseModel):
    round: str | None = Field(
        description="The round that will use these labels.", examples=["9f3c1a7be0d24c55"]
    )
    reason: str | None = Field(description="Why `round` is null, if it is.", examples=[None])


class Labelled(Training):
    pending: int = Field(description="Those that are votes, and not settled yet.", examples=[0])
