from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from sitgraph.app.jobs.schemas import JobProgress
from sitgraph.app.pages import PageRequest
from sitgraph.app.search.schemas import NodeFilter
from sitgraph.app.tables import Kind
from sitgraph.app.validation import (
    Descriptions,
    Input,
    Name,
    at_most,
    few_keys,
)
from sitgraph_core.config import Config


class Counts(BaseModel):
    nodes: int = Field(examples=[363])
    edges: int = Field(examples=[801])
    labels: int = Field(examples=[20])
    audit_labels: int = Field(description="Of those, the ones held out by an audit.", examples=[0])
    drawn_pairs: int = Field(description="Examples for links that no expert gave.", examples=[0])
    waiting: int = Field(description="Nodes that have only some of their votes.", examples=[0])
    disputed: int = Field(description="Nodes that wait for adjudication.", examples=[0])
    pseudo_labels: int = Field(description="Of the served round.", examples=[121])
    predictions: int = Field(examples=[363])


class PendingJob(JobProgress):
    kind: Kind
    question: str = Field(examples=["default"])


class Drift(BaseModel):
    nodes: int = Field(description="How many of the newest were compared.", examples=[200])
    unlike: float = Field(
        description="The share of them that are further from every label than nine in ten earlier "
        "nodes are.",
        examples=[0.12],
    )
    warning: str | None = Field(description="Set if that is too many for chance.", examples=[None])


class GraphState(BaseModel):
    id: str = Field(examples=["41d0c2f6a9e37b18"])
    name: str = Field(examples=["forum"])
    question: str = Field(description="The one that this state is about.", examples=["default"])
    questions: list[str] = Field(examples=[["default", "false"]])
    language: str | None = Field(examples=["de"])
    kinds: list[str] = Field(description="Of edges and groups.", examples=[["link", "author"]])
    retention_days: int | None = Field(description="Older nodes are erased.", examples=[90])
    classes: list[str] = Field(examples=[["benign", "spam"]])
    descriptions: dict[str, str] = Field(examples=[{"spam": "Unsolicited adverts and scams"}])
    config: Config
    votes: int = Field(description="How many reviewers must agree on a label.", examples=[1])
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
    drift: Drift | None = Field(description="Null until enough nodes have come after the upload.")
    counts: Counts
    created_at: datetime


class GraphUpdate(Input):
    name: Name | None = Field(default=None, examples=["forum"])
    retention_days: int | None = Field(
        default=None,
        ge=1,
        le=36_500,
        strict=True,
        description="Once a day, erase the nodes that are older. Null keeps them.",
        examples=[90],
    )
    votes: int | None = Field(
        default=None,
        ge=1,
        le=9,
        strict=True,
        description="How many reviewers must agree on a label of this question.",
        examples=[2],
    )


class QuestionCreate(Input):
    name: Name = Field(examples=["false"])
    classes: Annotated[list[Name], Field(fail_fast=True), at_most("classes", "classes")] = Field(
        default=[],
        description="If absent, those of the first labels.",
        examples=[["true", "false"]],
    )
    descriptions: Descriptions = Field(default={}, examples=[{}])
    config: Annotated[Config, BeforeValidator(few_keys)] = Config()


class EdgesRequest(PageRequest):
    node: str | None = Field(default=None, description="Only the edges to or from this node.")


class EdgeState(BaseModel):
    source: str = Field(examples=["post-4"])
    target: str = Field(examples=["post-1"])
    kind: str = Field(examples=["reply"])
    weight: float = Field(examples=[1.0])


class NodeState(BaseModel):
    id: str = Field(examples=["post-2"])
    text: str = Field(examples=["Cheap watches, today only"])
    label: str | None = Field(description="The settled expert label.", examples=["spam"])
    features: dict[str, Any] | None = Field(examples=[{"account_days": 2}])
    metadata: dict[str, Any] | None = Field(examples=[{"thread": "t9"}])
    created_at: datetime | None
    text_version: int = Field(description="From 1; each edit adds one.", examples=[1])
    groups: dict[str, list[str]] = Field(examples=[{"author": ["ana"]}])


class NodesRequest(NodeFilter, PageRequest):
    format: Literal["json", "jsonl", "csv", "parquet"] = Field(
        default="json", description="`json` is a page; the others stream every node that matches."
    )
