from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sitgraph.app.labels.schemas import LabelCreate
from sitgraph.app.pages import PageSize
from sitgraph.app.tables import Purpose
from sitgraph.app.validation import Input, Name, NodeId, at_most

_STALE = "True until the order reflects every accepted label."


class SuspectsRequest(Input):
    limit: PageSize = 20


Order = Literal["useful", "likely", "random", "audit"]


class Ordering(Input):
    order: Order | None = Field(
        default=None, description="By default `useful`, or `likely` if `class` is given."
    )
    class_name: str | None = Field(
        default=None, alias="class", description="For `likely`.", examples=[None]
    )

    @property
    def chosen_order(self) -> Order:
        return self.order or ("useful" if self.class_name is None else "likely")


class QueueRequest(Ordering):
    limit: PageSize = Field(default=20, description="The model chooses 200 items at most.")


class LeaseRequest(Ordering):
    count: int = Field(
        default=5, ge=0, le=100, strict=True, description="How many to hold. 0 gives all back."
    )
    desk: Name = Field(
        default="default", description="Tells apart two windows or people with the same token."
    )
    seconds: int = Field(default=300, ge=1, le=3600, strict=True)
    nodes: list[NodeId] = Field(
        default=[], max_length=100, description="Hold these first, if they are free.", examples=[[]]
    )
    skipped: bool = Field(default=False, description="Also give what you have just skipped.")


class LeasedItem(BaseModel):
    """Nothing in it tells of the model's answer, of other votes or of an audit."""

    node: str = Field(examples=["post-3"])
    text: str = Field(examples=["Watches at half price"])
    text_version: int = Field(examples=[1])
    metadata: dict[str, Any] | None = Field(examples=[{"thread": "t9"}])
    created_at: datetime | None


class Leases(BaseModel):
    items: list[LeasedItem]
    expires_at: datetime
    ordered: bool = Field(description="False until the model has chosen; items are then random.")


class QueueItem(BaseModel):
    node: str = Field(examples=["post-3"])
    text: str = Field(examples=["Watches at half price"])
    metadata: dict[str, Any] | None = Field(examples=[{"thread": "t9"}])
    purpose: Purpose = Field(description="What its label will be used for.")
    reason: str = Field(examples=["Torn between spam (52%) and benign (48%)."])


class Queue(BaseModel):
    stale: bool = Field(description=_STALE)
    items: list[QueueItem]


class SuspectLabel(BaseModel):
    node: str = Field(examples=["post-9"])
    text: str = Field(examples=["Win a free watch"])
    label: str = Field(description="The expert's.", examples=["benign"])
    probability: float = Field(description="Of that label, from all others.", examples=[0.04])
    suggested: str = Field(examples=["spam"])
    suggested_probability: float = Field(examples=[0.96])


class Confirmation(Input):
    labels: Annotated[
        list[LabelCreate], Field(min_length=1, fail_fast=True), at_most("labels", "labels")
    ]


class SuspectLabels(BaseModel):
    stale: bool = Field(description=_STALE)
    items: list[SuspectLabel]
