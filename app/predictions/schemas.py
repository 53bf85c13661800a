from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.graphs.schemas import NodesRequest

Source = Literal["expert", "pseudo", "model"]


class NodePrediction(BaseModel):
    node: str = Field(examples=["post-3"])
    label: str = Field(examples=["spam"])
    confidence: float = Field(description="The probability that `label` is right.", examples=[0.91])
    probabilities: dict[str, float] = Field(examples=[{"benign": 0.09, "spam": 0.91}])
    source: Source = Field(
        description="An expert's label shows at once and wins.", examples=["model"]
    )
    round: str | None = Field(
        description="Null for the quick model.", examples=["9f3c1a7be0d24c55"]
    )
    model: str | None = Field(description="What scored this node.", examples=["sit+quick"])
    sit_confidence: float | None = Field(
        description="Equation 3 for the language model's own answer, if one scored this node.",
        examples=[0.88],
    )


class PredictionsRequest(NodesRequest):
    format: Literal["json", "jsonl", "csv", "parquet"] = Field(
        default="json", description="`json` is a page; the others stream every node that matches."
    )
    text: bool = Field(default=False, description="Whether to include each node's text.")
    label: str | None = None
    source: Source | None = None
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    max_confidence: float | None = Field(default=None, ge=0, le=1)
    text_agrees: bool | None = Field(
        default=None, description="Whether the text alone gives the same label."
    )
    round: str | None = Field(default=None, description="A kept round, in place of what is served.")
