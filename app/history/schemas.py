from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.labels.schemas import LabelEventState
from sitgraph.app.pages import PageRequest
from sitgraph.app.predictions.schemas import Source


class _Answer(BaseModel):
    since: datetime
    label: str | None = Field(description="Null if it was left without one.", examples=["spam"])
    confidence: float | None = Field(examples=[0.91])
    source: Source | None
    model: str | None = Field(description="Null for an expert's label.", examples=["sit+quick"])
    round: str | None = Field(examples=["9f3c1a7be0d24c55"])
    text_version: int = Field(description="From 1; each edit adds one.", examples=[1])


class FeedRequest(PageRequest):
    start: Literal["beginning", "now"] = Field(
        default="beginning", description="Where to start without a `cursor`."
    )


class FeedItem(_Answer):
    node: str = Field(examples=["post-3"])


class Feed(BaseModel):
    items: list[FeedItem]
    next: int = Field(description="The cursor to ask with next, now or later.")
    more: bool = Field(description="Whether further changes are waiting.")


class ServedAnswer(_Answer):
    until: datetime | None = Field(description="Null while it stands.")
    upheld_by: list[str] = Field(
        description="Other rounds that were served meanwhile, with the same answer."
    )


class TextVersion(BaseModel):
    version: int = Field(examples=[1])
    text: str = Field(examples=["Watches at half price"])


class NodeHistory(BaseModel):
    node: str = Field(examples=["post-3"])
    texts: list[TextVersion]
    served: list[ServedAnswer]
    labels: list[LabelEventState]
