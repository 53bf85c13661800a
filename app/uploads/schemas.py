from typing import Annotated

from pydantic import BeforeValidator, Field

from sitgraph.app.graphs.content import Edges, Nodes
from sitgraph.app.graphs.schemas import GraphState
from sitgraph.app.labels.schemas import Training
from sitgraph.app.links.schemas import LabelledPair
from sitgraph.app.validation import Descriptions, Input, Name, at_most, few_keys
from sitgraph_core.config import Config


class GraphCreate(Input):
    name: Name
    classes: Annotated[list[Name], Field(fail_fast=True), at_most("classes", "classes")] | None = (
        Field(default=None, description="If absent, those of the labels.")
    )
    descriptions: Descriptions | None = Field(
        default=None, description="What some or all of the classes mean."
    )
    config: Annotated[Config, BeforeValidator(few_keys)] | None = None
    nodes: Annotated[Nodes, Field(min_length=1)]
    edges: Edges | None = None
    pairs: (
        Annotated[list[LabelledPair], Field(fail_fast=True), at_most("edges", "pairs")] | None
    ) = Field(default=None, description="Labels for the link task.")


class GraphCreated(Training, GraphState):
    pass
