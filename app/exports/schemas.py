from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from sitgraph.app.pages import PageRequest
from sitgraph.app.predictions.schemas import NodePrediction
from sitgraph.app.validation import Input


class PredictionWithText(NodePrediction):
    text: str = Field(examples=["Cheap watches, today only"])


class _Request(PageRequest):
    format: Literal["json", "jsonl", "csv", "parquet"] = Field(
        default="json", description="`json` is a page; the others stream every row that matches."
    )
    label: str | None = None


class LabelsRequest(_Request):
    purpose: Literal["training", "audit"] | None = None


class PseudoLabelsRequest(_Request):
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    max_confidence: float | None = Field(default=None, ge=0, le=1)
    round: str | None = Field(default=None, description="A kept round, in place of what is served.")


class GraphRequest(Input):
    format: Literal["graphml"] = "graphml"


class _OfNode(BaseModel):
    node: str = Field(examples=["post-3"])


class _OfPair(BaseModel):
    source: str = Field(examples=["post-2"])
    target: str = Field(examples=["post-3"])


class ExportedNode(_OfNode):
    text: str
    label: str | None
    created_at: datetime | None
    metadata: dict[str, Any] | None


class _Settled(BaseModel):
    label: str = Field(examples=["spam"])
    purpose: str = Field(description="`audit` is not learned from.", examples=["training"])
    actor: str = Field(description="Who last changed it.", examples=["admin"])
    created_at: datetime


class SettledLabel(_Settled, _OfNode):
    pass


class SettledPairLabel(_Settled, _OfPair):
    pass
