"""The bodies of uploads: JSON, the text fields of a form, and the report on either."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from sitgraph.app.graphs.content import Edges, Engagements, Nodes
from sitgraph.app.graphs.schemas import GraphState
from sitgraph.app.labels.schemas import Training
from sitgraph.app.links.schemas import LabelledPair
from sitgraph.app.living.schemas import Upserted
from sitgraph.app.validation import Descriptions, Input, KindName, Name, at_most, few_keys
from sitgraph_core.config import Config

FILES = {
    "nodes": "A table of posts, or a graph file. It may be repeated.",
    "edges": "A table of source and target, and optionally weight and kind. It may be repeated.",
    "engagements": "A table of user and post.",
    "labels": "A table of id and label, or a Label Studio export.",
    "pairs": "A table of source, target and label, for the link task.",
}


def _language_tag(tag: str) -> str:
    language, *rest = tag.replace("_", "-").split("-")
    parts = (part.upper() if len(part) == 2 else part.title() for part in rest)
    return "-".join([language.lower(), *parts])


Language = Annotated[
    str,
    Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}$"),
    AfterValidator(_language_tag),
]
Pairs = Annotated[list[LabelledPair], Field(fail_fast=True), at_most("edges", "pairs")]
Column = Annotated[str, Field(max_length=1000)]
Columns = Annotated[
    list[Column],
    Field(fail_fast=True),
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
]
ColumnsByKind = Annotated[dict[KindName, Columns], BeforeValidator(few_keys)]


class GraphOptions(Input):
    """What only a new graph takes, as JSON and as a form."""

    name: Name = Field(examples=["forum"])
    classes: Annotated[list[Name], Field(fail_fast=True), at_most("classes", "classes")] | None = (
        Field(default=None, description="If absent, those of the labels.")
    )
    descriptions: Descriptions | None = Field(
        default=None, description="What some or all of the classes mean."
    )
    config: Annotated[Config, BeforeValidator(few_keys)] | None = None
    language: Language | None = Field(
        default=None, description="Of the texts, such as `de` or `pt-BR`. It chooses the encoder."
    )


class GraphCreate(GraphOptions):
    nodes: Annotated[Nodes, Field(min_length=1)]
    edges: Edges | None = None
    engagements: Engagements | None = None
    pairs: Pairs | None = Field(default=None, description="Labels for the link task.")


class FileOptions(Input):
    """How to read a form's files.

    In a form, a list is JSON or has commas between its names, and an object is JSON. The empty
    list, `[]`, turns off what a preset or a usual name would choose.
    """

    preset: Literal["reddit", "mastodon", "twarc", "none"] | None = Field(
        default=None, description="If absent, it is recognised by the columns."
    )
    encoding: Column | None = Field(
        default=None, description="Of text files. If absent, it is detected."
    )
    sheet: Column | None = Field(default=None, description="Of a workbook of nodes.")

    id: Column | None = Field(
        default=None, description="The column of the nodes' ids. With `[]`, ids are made."
    )
    text: Columns | None = Field(default=None, description="Columns that are joined as the text.")
    label: Column | None = Field(default=None, description="The column of the experts' labels.")
    created_at: Column | None = Field(default=None, description="The column of the nodes' times.")
    features: Columns | None = Field(default=None, description="Columns to learn from.")

    parent: Columns | None = Field(default=None, description="The id that a node replies to.")
    author: Columns | None = Field(default=None, description="Joins nodes of the same author.")
    thread: Columns | None = Field(default=None, description="Joins nodes of the same thread.")
    url: Columns | None = Field(default=None, description="Joins nodes that share a URL.")
    hashtag: Columns | None = Field(default=None, description="Joins nodes that share a hashtag.")
    mention: Columns | None = Field(default=None, description="Joins nodes that mention a person.")
    groups: ColumnsByKind | None = Field(
        default=None, description='Other kinds of groups, such as {"forum": "subreddit"}.'
    )
    parents: ColumnsByKind | None = Field(
        default=None, description='Other kinds of parents, such as {"quote": "quoted_id"}.'
    )

    source: Column | None = Field(default=None, description="A column of `edges`.")
    target: Column | None = Field(default=None, description="A column of `edges`.")
    weight: Column | None = Field(default=None, description="A column of `edges`.")
    kind: Column | None = Field(default=None, description="A column of `edges`.")
    engagements_user: Column | None = Field(default=None, description="A column of `engagements`.")
    engagements_post: Column | None = Field(default=None, description="A column of `engagements`.")
    labels_id: Column | None = Field(default=None, description="A column of `labels`.")
    labels_label: Column | None = Field(default=None, description="A column of `labels`.")


class FileReport(BaseModel):
    field: str = Field(description="The form's field that it came in.", examples=["nodes"])
    name: str = Field(examples=["posts.csv"])
    preset: str | None = Field(default=None, examples=[None])
    directed: bool | None = Field(
        default=None, description="What a graph file says. Only config.directed has an effect."
    )
    columns: dict[str, list[str]] = Field(
        default={},
        description="Those chosen, by role. Other kinds are `groups.KIND` and `parents.KIND`.",
        examples=[{"id": ["post_id"], "text": ["title", "body"], "author": ["user"]}],
    )
    candidates: dict[str, list[str]] = Field(
        default={}, description="By role, where several columns fit and one must be named."
    )
    suggestions: dict[str, list[str]] = Field(
        default={},
        description="By role, columns that would give edges or labels if they were named.",
        examples=[{"parent": ["reply_to"]}],
    )
    metadata: list[str] = Field(
        default=[], description="The columns kept as metadata.", examples=[["score"]]
    )
    samples: dict[str, list[str]] = Field(
        default={},
        description="Only in a dry run: every column, with the start of its first filled cells.",
        examples=[{"post_id": ["17", "18"], "score": []}],
    )


class NodePreview(BaseModel):
    id: str = Field(examples=["post-2"])
    text: str = Field(description="Its first 1,000 characters.", examples=["Cheap watches"])
    label: str | None = Field(examples=["spam"])
    created_at: datetime | None
    groups: dict[str, list[str]] = Field(examples=[{"author": ["ana"]}])
    parents: dict[str, list[str]] = Field(examples=[{"reply": ["post-1"]}])


class GroupCounts(BaseModel):
    groups: int = Field(examples=[41])
    members: int = Field(examples=[363])
    largest: int = Field(examples=[30])


class Report(BaseModel):
    """What an upload holds. After problems, the counts are of the rows without one."""

    files: list[FileReport] = []
    nodes: int = Field(default=0, examples=[363])
    known_nodes: int = Field(
        default=0, description="Of those, the ones that the graph has already."
    )
    replaced_texts: int = Field(default=0, description="Known nodes that would get another text.")
    edges: dict[str, int] = Field(default={}, description="By kind.", examples=[{"reply": 301}])
    groups: dict[str, GroupCounts] = Field(default={}, description="By kind.")
    classes: dict[str, int] = Field(
        default={}, description="The labels of each.", examples=[{"benign": 12, "spam": 8}]
    )
    isolated_nodes: int = Field(default=0, description="With no edge, and alone in any group.")
    empty_texts: int = 0
    duplicate_rows: int = Field(default=0, description="Exact repeats of a node, left out.")
    duplicate_ids: int = Field(default=0, description="Repeats with other content: problems.")
    duplicate_texts: int = Field(default=0, description="Nodes with an earlier node's text.")
    outside_parents: int = Field(default=0, description="Replies to nodes that have yet to come.")
    outside_engagements: int = Field(default=0, description="With unknown posts, left out.")
    tied_labels: int = Field(default=0, description="Annotators disagreed evenly: no label.")
    problem_count: int = Field(default=0, description="Of a dry run, or of a job that failed.")
    problems: list[str] = Field(
        default=[], description="The first of them, each as an upload would be refused."
    )
    preview: list[NodePreview] = Field(
        default=[], description="Only in a dry run: the first nodes, as they were read."
    )

    def for_keeping(self) -> dict[str, Any]:
        """Nothing of any node may outlast its erasure, and JSON's keys can name people."""
        unused = {"metadata", "suggestions", "candidates", "samples"}
        return self.model_dump(
            exclude={"files": {"__all__": unused}, "problems": True, "preview": True}
        )


_Loading = Annotated[bool, Field(description="Whether a job has yet to store the files.")]


class GraphCreated(Training, GraphState):
    loading: _Loading = False
    report: Report = Field(description="With 202, only its `files`, until the graph has loaded.")


class NodesStored(Upserted):
    """With 202 the counts are 0, and GET /graphs/{graph}/report has them after the load."""

    loading: _Loading = False
    report: Report | None = Field(description="Null for JSON.")
