"""A graph as its publisher lists it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Graph:
    """links: [num_links, 2], positions in `ids`, with any repeats and self-loops still in."""

    ids: list[str]
    texts: list[str]
    labels: list[str]
    links: NDArray[np.int64]
    directed: bool
    graph_file: Path
    text_file: Path

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        return self._distinct(np.sort(self.links, axis=1))

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        return self._distinct(self.links) if self.directed else self.pairs

    def _distinct(self, links: NDArray[np.int64]) -> NDArray[np.int64]:
        sources, targets = links[links[:, 0] != links[:, 1]].T
        # One number for each link sorts many times faster than rows do.
        keys = np.unique(sources * len(self.ids) + targets)
        return np.column_stack(np.divmod(keys, len(self.ids)))


def node_text(title: str, body: str) -> str:
    """The two on one line, as "Title. Body". Either may be empty."""
    title, body = " ".join(title.split()), " ".join(body.split())
    if title and body and not title.endswith((".", "?", "!")):
        title += "."
    return f"{title} {body}".strip()
