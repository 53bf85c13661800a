from typing import Any, Literal

from pydantic import BaseModel, Field

from sitgraph.app.pages import PageSize
from sitgraph.app.tables import Purpose
from sitgraph.app.validation import Input

_STALE = "True until the order reflects every accepted label."


class SuspectsRequest(Input):
    limit: PageSize = 20


class QueueRequest(Input):
    limit: PageSize = Field(default=20, description="Apart from an audit's, 200 items at most.")
    order: Literal["useful", "likely", "random", "audit"] | None = Field(
        default=None, description="By default `useful`, or `likely` if `class` is given."
    )
    class_name: str | None = Field(default=None, alias="class", description="For `likely`.")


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


class SuspectLabels(BaseModel):
    stale: bool = Field(description=_STALE)
    items: list[SuspectLabel]
