from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.graphs.schemas import NodesRequest
from sitgraph.app.search.schemas import NodeFilter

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


class PredictionFilter(NodeFilter):
    label: str | None = None
    source: Literal[Source, "unlabelled"] | None = Field(
        default=None, description="`unlabelled` is all but `expert`."
    )
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    max_confidence: float | None = Field(default=None, ge=0, le=1)
    text_agrees: bool | None = Field(
        default=None, description="Whether the text alone gives the same label."
    )
    round: str | None = Field(default=None, description="A kept round, in place of what is served.")


class PredictionsRequest(PredictionFilter, NodesRequest):
    text: bool = Field(default=False, description="Whether to include each node's text.")
    order: Literal["upload", "most_confident", "least_confident"] = "upload"
