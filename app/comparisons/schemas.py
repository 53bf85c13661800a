from pydantic import BaseModel, Field

from sitgraph.app.pages import PageSize
from sitgraph.app.validation import Input

EXAMPLES, EXCERPT_CHARACTERS = 3, 500
_CHOICES = "A kept round's id, or `quick`, `served` or `audited`."


class ComparisonRequest(Input):
    before: str = Field(default="quick", description=_CHOICES)
    after: str = Field(default="served", description=_CHOICES)
    limit: PageSize = Field(default=20, description="The most moves to list.")


class MovedNode(BaseModel):
    node: str = Field(examples=["post-3"])
    excerpt: str = Field(
        description=f"The first {EXCERPT_CHARACTERS} characters of its text.",
        examples=["Cheap watches, today only"],
    )
    confidence_before: float = Field(examples=[0.55])
    confidence_after: float = Field(examples=[0.93])


class Move(BaseModel):
    before: str = Field(examples=["benign"])
    after: str = Field(examples=["spam"])
    nodes: int = Field(examples=[14])
    examples: list[MovedNode] = Field(description=f"Up to {EXAMPLES}, the surest afterwards.")


class Comparison(BaseModel):
    compared: int = Field(
        description="The nodes that both have scored and no expert has labelled.", examples=[343]
    )
    changed: int = Field(description="Of those, the ones with another class.", examples=[21])
    moves: list[Move] = Field(description="From one class to another, the largest first.")
