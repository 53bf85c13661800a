from pydantic import BaseModel, Field

from sitgraph.app.pages import PageRequest
from sitgraph.app.validation import Input, Name, NodeId

MAX_PAIRS = 10_000
MAX_SEARCHED_NODES = 100
MAX_MISSING_LINKS = 100


class Pair(Input):
    source: NodeId = Field(examples=["post-2"])
    target: NodeId = Field(examples=["post-3"])


class LabelledPair(Pair):
    label: Name = Field(description="`linked` or `unlinked`.", examples=["linked"])


class ScoreRequest(Input):
    pairs: list[Pair] = Field(min_length=1, max_length=MAX_PAIRS, fail_fast=True)
    by_backbone: bool | None = Field(
        default=None,
        description="Run the served round's backbone on every pair, which is slow, in place of "
        "its linear head. By default only if that round has `blend: false`.",
        examples=[None],
    )


class MissingLinksRequest(Input):
    node: list[str] = Field(min_length=1, max_length=MAX_SEARCHED_NODES)
    limit: int = Field(default=10, ge=1, le=MAX_MISSING_LINKS, description="For each node.")


class PairScore(BaseModel):
    source: str = Field(examples=["post-2"])
    target: str = Field(examples=["post-3"])
    probability: float = Field(
        description="Of `linked`, if pairs were linked as often as the labelled ones.",
        examples=[0.97],
    )
    model: str = Field(description="What scored it, or `expert`.", examples=["sit-encoder+quick"])
    sit_confidence: float | None = Field(
        description="Equation 3, if the backbone itself answered.", examples=[None]
    )
    is_edge: bool = Field(default=False, description="Whether the graph has this edge already.")


class PairScores(BaseModel):
    round: str | None = Field(
        description="Null for the quick model.", examples=["9f3c1a7be0d24c55"]
    )
    items: list[PairScore]


class PairsRequest(PageRequest):
    drawn: bool | None = None


class PairState(BaseModel):
    source: str = Field(examples=["post-2"])
    target: str = Field(examples=["post-3"])
    label: str = Field(examples=["linked"])
    drawn: bool = Field(description="Whether it was drawn from the graph, not judged by an expert.")
