from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from sitgraph.app.jobs.schemas import JobProgress
from sitgraph.app.pages import OrderedPageRequest
from sitgraph.app.validation import Input, at_most, few_keys
from sitgraph_core.config import Config


class RoundsCreate(Input):
    count: Annotated[int, Field(ge=1, strict=True), at_most("rounds", "rounds")] | None = Field(
        default=None,
        description="By default 1, or `config.rounds` if the graph has had no round.",
        examples=[2],
    )
    config: Annotated[dict[str, Any], BeforeValidator(few_keys)] | None = Field(
        default=None,
        description="Keys that replace the graph's, for these rounds only.",
        examples=[{"policy": "paper", "threshold": 0.9}],
    )


class RoundsRequest(OrderedPageRequest):
    kept: bool | None = Field(default=None, description="Only rounds whose `kept` is this.")


class RoundState(JobProgress):
    id: str = Field(examples=["9f3c1a7be0d24c55"])
    graph: str = Field(examples=["41d0c2f6a9e37b18"])
    question: str = Field(examples=["default"])
    number: int = Field(description="From 1, within the question.", examples=[2])
    following: int = Field(description="How many rounds are to come after it.", examples=[1])
    config: Config
    labels: int | None = Field(
        description="How many labels, and drawn pairs, it learned from.", examples=[27]
    )
    pseudo_labels: dict[str, int] | None = Field(
        description="How many it leaves to the next round, by class.",
        examples=[{"benign": 90, "spam": 31}],
    )
    settled: bool | None = Field(description="Whether it changed too little to go on.")
    kept: bool = Field(description="Whether its predictions can still be read and promoted.")
    promoted: bool | None = Field(description="Whether its predictions have been served.")
    reason: str | None = Field(description="Why they were not served at once.", examples=[None])
    error: str | None = Field(description="Why it failed or was dropped.", examples=[None])
    text_encoder: str | None = Field(description="name@hash of the weights/tokens read.")
    language_model: str | None = Field(
        description="name@hash of the weights. For `graphclip`, the text encoder's."
    )
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class _PseudoLabel(BaseModel):
    label: str = Field(examples=["spam"])
    sit_confidence: float = Field(description="The backbone's latest c for it.", examples=[0.94])


class PseudoLabelState(_PseudoLabel):
    node: str = Field(examples=["post-7"])


class PseudoLabelledPair(_PseudoLabel):
    source: str = Field(examples=["post-2"])
    target: str = Field(examples=["post-3"])
