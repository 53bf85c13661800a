"""Where a data set is published, and what it must hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sitgraph.app.datasets.graph import Graph


@dataclass(frozen=True)
class SourceFile:
    """`landmark` is a member by which to know the archive once it is unpacked."""

    name: str
    url: str
    landmark: str | None = None


@dataclass(frozen=True)
class Expected:
    """`links` counts rows as published, and `pairs` the distinct pairs of two linked nodes."""

    nodes: int
    classes: int
    links: int
    pairs: int | None = None
    max_without_text: int = 0


@dataclass(frozen=True)
class Source:
    """`bundle` holds all of `files`, but only a browser can fetch it."""

    name: str
    title: str
    credit: str
    licence: str
    contents: str
    files: tuple[SourceFile, ...]
    expected: Expected
    read: Callable[[Sequence[Path]], Graph]
    bundle: SourceFile | None = None
