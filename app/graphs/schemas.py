import sys
from datetime import datetime
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, BeforeValidator, Field, with_config
from typing_extensions import TypedDict

from sitgraph.app.jobs.schemas import JobProgress
from sitgraph.app.labels.schemas import Training
from sitgraph.app.links.schemas import LabelledPair
from sitgraph.app.pages import PageRequest
from sitgraph.app.tables import Kind
from sitgraph.app.validation import (
    Descriptions,
    Input,
    Moment,
    Name,
    NodeId,
    Text,
    at_most,
    few_keys,
    storable,
)
from sitgraph_core.config import Config


def _features(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict) or any(isinstance(item, dict | list) for item in value.values()):
        raise ValueError("must be an object or a list of numbers, strings and booleans")
    if any(isinstance(item, int) and abs(item) > sys.float_info.max for item in value.values()):
        raise ValueError("holds a number that is too large")
    return {name: item for name, item in storable(value).items() if item is not None}


Features = Annotated[
    dict[str, Any],
    BeforeValidator(_features, json_schema_input_type=dict[str, float | str | bool] | list[float]),
]


class NodeCreate(Input):
    id: NodeId
    text: Text
    label: Name | None = None
    features: Features | None = Field(default=None, description="What the model may learn from.")
    created_at: Moment | None = None
    metadata: Annotated[dict[str, Any], BeforeValidator(storable)] | None = Field(
        default=None, description="Stored and returned, but never shown to the model."
    )


# There are millions, and a model takes four times the memory of a dict.
@with_config(Input.model_config)
class EdgeCreate(TypedDict):
    source: NodeId
    target: NodeId
    weight: NotRequired[Annotated[float | None, Field(ge=0, description="1 if absent.")]]


_Edge = Annotated[EdgeCreate, BeforeValidator(few_keys)]


class GraphCreate(Input):
    # A list stops at its first bad item, since millions of errors would fill the memory.
    name: Name
    classes: Annotated[list[Name], Field(fail_fast=True), at_most("classes", "classes")] | None = (
        Field(default=None, description="If absent, those of the labels.")
    )
    descriptions: Descriptions | None = Field(
        default=None, description="What some or all of the classes mean."
    )
    config: Annotated[Config, BeforeValidator(few_keys)] | None = None
    nodes: Annotated[
        list[NodeCreate], Field(min_length=1, fail_fast=True), at_most("nodes", "nodes")
    ]
    edges: Annotated[list[_Edge], Field(fail_fast=True), at_most("edges", "edges")] | None = None
    pairs: (
        Annotated[list[LabelledPair], Field(fail_fast=True), at_most("edges", "pairs")] | None
    ) = Field(default=None, description="Labels for the link task.")


class Counts(BaseModel):
    nodes: int = Field(examples=[363])
    edges: int = Field(examples=[801])
    labels: int = Field(examples=[20])
    audit_labels: int = Field(description="Of those, the ones held out by an audit.", examples=[0])
    drawn_pairs: int = Field(description="Examples for links that no expert gave.", examples=[0])
    pseudo_labels: int = Field(description="Of the served round.", examples=[121])
    predictions: int = Field(examples=[363])


class PendingJob(JobProgress):
    kind: Kind


class GraphState(BaseModel):
    id: str = Field(examples=["41d0c2f6a9e37b18"])
    name: str = Field(examples=["forum"])
    classes: list[str] = Field(examples=[["benign", "spam"]])
    descriptions: dict[str, str] = Field(examples=[{"spam": "Unsolicited adverts and scams"}])
    config: Config
    busy: bool = Field(description="Whether any accepted write still has work to publish.")
    jobs: list[PendingJob] = Field(description="That work, the running jobs first.")
    error: str | None = Field(description="Why the latest job failed.", examples=[None])
    served_round: str | None = Field(description="Null while the quick model is served.")
    pinned: bool = Field(description="Whether an operator has fixed what is served.")
    weights: dict[str, float] | None = Field(
        description="How far the served model trusts each view, in shares of 1, and `class_names`, "
        "from 0 to 1. For links, the slope of each of a pair's features.",
        examples=[{"text": 0.45, "words": 0.3, "community_text": 0.25, "class_names": 0.1}],
    )
    outdated: bool = Field(
        description="Whether the served model has yet to learn from some labels."
    )
    counts: Counts
    created_at: datetime


class GraphCreated(Training, GraphState):
    pass


class NodeState(BaseModel):
    id: str = Field(examples=["post-2"])
    text: str = Field(examples=["Cheap watches, today only"])
    label: str | None = Field(description="The settled expert label.", examples=["spam"])
    features: dict[str, Any] | None = Field(examples=[{"account_days": 2}])
    metadata: dict[str, Any] | None = Field(examples=[{"thread": "t9"}])
    created_at: datetime | None


class NodesRequest(PageRequest):
    id: Annotated[list[str], at_most("page_size", "ids")] = Field(
        default=[], description="Only these nodes."
    )
