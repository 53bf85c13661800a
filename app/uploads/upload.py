"""An upload that has been checked as a whole, and is ready to be stored."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app.tables import PLAIN_KIND, Question
from sitgraph.app.uploads.schemas import Report
from sitgraph.app.uploads.spool import Spool
from sitgraph_core.config import Config

# A group's name, its kind, the node, and whether the name is that of a parent who has yet to come.
Member = tuple[str, int, int, bool]
# Stores one block. The same upload always gives the same steps, so a job can resume among them.
Step = Callable[[Session, Question], None]


class EdgeBlock(NamedTuple):
    """A weight is NaN where none was given."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    kinds: np.ndarray


@dataclass(frozen=True)
class Destination:
    """The graph that an upload goes into. `find` gives the text's hash for each id that it has."""

    classes: list[str]
    config: Config
    descriptions: dict[str, str] = field(default_factory=dict)
    kinds: list[str] = field(default_factory=lambda: [PLAIN_KIND])
    node_count: int = 0
    file_options: dict[str, Any] = field(default_factory=dict)
    find: Callable[[Collection[str]], dict[str, bytes]] | None = None

    @property
    def is_new(self) -> bool:
        return self.find is None


class Upload:
    """Its nodes are numbered from 0, in their order. Stored nodes that it names follow them.

    With a `file`, only its ids and labels stay in memory.
    """

    def __init__(self, destination: Destination, report: Report, file: IO[bytes] | None) -> None:
        self.report, self.config = report, destination.config
        self.classes, self.kinds = list(destination.classes), list(destination.kinds)
        self.descriptions: dict[str, str] = {}
        self.numbers: dict[str, int] = {}
        # Each has those fields of a NodeCreate that were given.
        self.nodes = Spool[list[dict[str, Any]]](file)
        self.edges, self.edges_to_parents = Spool[EdgeBlock](file), Spool[EdgeBlock](file)
        self.members, self.engagements = Spool[list[Member]](file), Spool[list[Member]](file)
        # For each engagement in turn, whether it is the first of its user and node.
        self.is_first_engagement = np.ones(0, bool)
        self.class_by_subject: dict[int, int] = {}
        # The nodes whose label is only in the file of labels.
        self.labelled_apart: list[int] = []
        self.drawn: dict[int, int] = {}

    def ends(self) -> np.ndarray:
        """[count, 2]: those of the edges that weigh anything."""
        blocks = (block for spool in (self.edges, self.edges_to_parents) for block in spool)
        found = [np.stack(block[:2], 1)[block.weights != 0] for block in blocks]
        return np.concatenate([np.empty((0, 2), np.int64), *found])

    @property
    def blocks(self) -> int:
        spools = (self.nodes, self.edges, self.edges_to_parents, self.members, self.engagements)
        return sum(len(spool) for spool in spools)

    @property
    def summary(self) -> dict[str, int]:
        report = self.report
        edges, labels = sum(report.edges.values()), sum(report.classes.values())
        return {"nodes": report.nodes, "edges": edges, "labels": labels}
