from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.validation import Input


class NeighboursRequest(Input):
    node: str
    limit: int = Field(default=8, ge=1, le=50)


class Tie(BaseModel):
    kind: str = Field(examples=["reply"])
    way: Literal["to", "from", "group"] = Field(
        description="An edge `to` or `from` the neighbour, or a `group` that both are in."
    )


class Neighbour(BaseModel):
    node: str = Field(examples=["post-2"])
    text: str = Field(description="Cut after 2,000 characters.", examples=["Cheap watches"])
    label: str | None = Field(description="The settled one; never a prediction.", examples=["spam"])
    ties: list[Tie]


class Neighbourhood(BaseModel):
    items: list[Neighbour]
    more: bool = Field(description="Whether the node has further neighbours.")
    edges: list[list[int]] = Field(
        description="Among the items, by their positions.", examples=[[[0, 2]]]
    )
