"""The keyword arguments that several methods share. They have the names of the API's fields."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, Literal, Protocol, TypedDict

from sitgraph_client.replies import Config, Source


class _Items(Protocol):
    """A mapping, a Series or a DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


File = str | os.PathLike[str] | IO[Any]
# Among the iterables are dicts, lists of tables and NetworkX graphs.
Table = File | _Items | Iterable[Any]
Labels = _Items | Iterable[Mapping[str, Any]]
Ids = str | int | Iterable[str | int]
# `[]` turns off what a preset or a usual name would choose.
Columns = str | Sequence[str]


class FileOptions(TypedDict, total=False):
    """How to read the tables."""

    preset: Literal["reddit", "mastodon", "twarc", "none"]
    encoding: str
    sheet: str
    id: str
    text: Columns
    label: Columns
    created_at: Columns
    features: Columns
    parent: Columns
    author: Columns
    thread: Columns
    url: Columns
    hashtag: Columns
    mention: Columns
    groups: Mapping[str, Columns]
    parents: Mapping[str, Columns]
    source: str
    target: str
    weight: Columns
    kind: Columns
    engagements_user: str
    engagements_post: str
    labels_id: str
    labels_label: str


class AddOptions(FileOptions, total=False):
    edges: Table | list[Table] | None
    engagements: Table | None
    labels: Table | None


class UploadOptions(AddOptions, total=False):
    pairs: Table | None
    name: str
    classes: Sequence[str]
    descriptions: Mapping[str, str]
    config: Config
    language: str


class PseudoLabelFilter(TypedDict, total=False):
    label: str | None
    min_confidence: float | None
    max_confidence: float | None
    round: str | None


class NodeFilter(TypedDict, total=False):
    search: str | None
    metadata: Mapping[str, str | float] | None


class CountFilter(NodeFilter, PseudoLabelFilter, total=False):
    source: Literal[Source, "unlabelled"] | None
    text_agrees: bool | None


class PredictionFilter(CountFilter, total=False):
    text: bool | None
    order: Literal["upload", "most_confident", "least_confident"] | None


class ExportFilter(PredictionFilter, total=False):
    purpose: Literal["training", "audit"] | None


class ClassChange(TypedDict, total=False):
    """All of it happens at once."""

    add: list[str]
    rename: Mapping[str, str]
    merge: Mapping[str, str]
    retire: list[str]
    describe: Mapping[str, str]
