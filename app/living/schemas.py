from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from sitgraph.app.explanations.schemas import Answer
from sitgraph.app.graphs.content import Edges, Engagements, Features, Groups, Nodes
from sitgraph.app.labels.schemas import Training
from sitgraph.app.validation import Input, KindName, NodeId, Text, at_most


class NodesUpsert(Input):
    nodes: Nodes = Field(
        default=[], description="Each needs `id` and `text`. Other fields keep their values."
    )
    edges: Edges | None = Field(default=None, description="They may name stored nodes.")
    engagements: Engagements | None = None


class Upserted(Training):
    added: int = Field(examples=[1])
    edited: int = Field(description="Nodes whose text or other fields changed.", examples=[0])
    unchanged: int = Field(examples=[0])
    edges: int = Field(description="Those that are new or have a new weight.", examples=[1])


class EdgeName(Input):
    source: NodeId = Field(examples=["post-4"])
    target: NodeId = Field(examples=["post-1"])
    kind: KindName | None = Field(default=None, description="If absent, of any kind.")


class Deletion(Input):
    nodes: Annotated[list[NodeId], Field(fail_fast=True)] = Field(default=[], examples=[["post-3"]])
    edges: Annotated[list[EdgeName], Field(fail_fast=True)] = Field(default=[], examples=[[]])


class Deleted(Training):
    nodes: int = Field(description="An id that the graph lacks is passed over.", examples=[1])
    edges: int = Field(description="Those of the nodes too.", examples=[2])


class Neighbour(Input):
    node: NodeId
    kind: KindName | None = None
    weight: float = Field(default=1, ge=0)


class TextToScore(Input):
    text: Text = Field(examples=["Watches at half price"])
    features: Features | None = None
    neighbours: Annotated[
        list[
            Annotated[
                Neighbour,
                BeforeValidator(
                    lambda given: given if isinstance(given, dict) else {"node": given},
                    json_schema_input_type=Neighbour | str,
                ),
            ]
        ],
        Field(fail_fast=True),
        at_most("page_size", "neighbours"),
    ] = Field(default=[], description="Nodes that it would have an edge to.", examples=[["post-2"]])
    groups: Groups = Field(default={}, examples=[{}])


class Score(BaseModel):
    label: str = Field(examples=["spam"])
    confidence: float = Field(examples=[0.91])
    probabilities: dict[str, float] = Field(examples=[{"benign": 0.09, "spam": 0.91}])
    text_alone: Answer
    round: str | None = Field(examples=["9f3c1a7be0d24c55"])
    model: str = Field(examples=["sit-local+quick"])
