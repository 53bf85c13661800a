"""The message-passing half of the graph encoder: several fixed views of each node.

No single view suits every graph: smoothing over edges finds topics and coordinated accounts, and
hides a hateful post in a civil thread. The labels decide how far to trust each (trust.py).
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import torch
from scipy.sparse import csr_array
from torch import Tensor

from sitgraph_core.adjacency import Adjacency
from sitgraph_core.graph import Graph
from sitgraph_core.own_views import RANK, own_views, principal
from sitgraph_core.progress import Progress
from sitgraph_core.sides import adjacencies
from sitgraph_core.similar_text import similar_texts
from sitgraph_core.transforms import Transforms

TEXT_VIEWS = ("text", "text_detail", "words")
OWN_VIEWS = (*TEXT_VIEWS, "features")
SIMILAR_TEXT = "similar_text"
_JOINT_VIEWS = (
    "neighbour_text",
    "community_text",
    "neighbour_words",
    "community_words",
    "neighbour_features",
    "structure",
)
# With many kinds, each gets only the first one or two.
_KIND_VIEWS, _MAX_KIND_VIEWS = ("community", "structure", "neighbour"), 16
_HOPS_AND_RESTART = {"neighbour": (1, 0.0), "community": (10, 0.1), "structure": (20, 0.03)}


@dataclass(frozen=True)
class Views:
    """x: [num_nodes, len(names) * rank], the views side by side, each about unit length.

    The rest is what they were reduced from: the text vectors, the TF-IDF, and each adjacency by
    the prefix of its views' names.
    """

    names: list[str]
    x: Tensor
    text_vectors: Tensor
    words: csr_array
    adjacencies: dict[str, Adjacency]

    @property
    def rank(self) -> int:
        return self.x.shape[1] // len(self.names)

    @property
    def kinds(self) -> list[str]:
        """For each view, the kind of edge that it alone comes from, or else the empty string."""
        return [name.rpartition(":")[0] for name in self.names]

    def columns(self, names: Collection[str]) -> Tensor:
        """Which columns of `x` belong to the views with these names, as a mask."""
        return torch.tensor([name in names for name in self.names]).repeat_interleave(self.rank)

    def propagated(self, side: str) -> list[str]:
        """The names of the views that come from the adjacency `side`."""
        possible = {side + name for name in (*_JOINT_VIEWS, *_KIND_VIEWS)}
        return [name for name in self.names if name in possible]

    def text_only(self) -> Views:
        names = [name for name in self.names if name in TEXT_VIEWS]
        return replace(self, names=names, x=self.x[:, : len(names) * self.rank], adjacencies={})


def build_views(graph: Graph, transforms: Transforms, progress: Progress | None = None) -> Views:
    """Compute the views of every node, adding to `transforms` whatever it lacks."""
    progress = progress or Progress()
    # First, since sorting the edges takes room that is free again afterwards.
    joint, by_kind = adjacencies(graph, progress)
    own = own_views(graph, transforms, progress, with_features=any(graph.features))
    sources = dict(own.sources)
    joins_texts = graph.similar_text or (graph.similar_text is None and not joint)
    if by_kind or joins_texts:
        # A kind's views are few, so each carries text, words and features at once.
        sources[""] = torch.cat([own.views[name] for name in own.sources], dim=1)
    if joins_texts:
        by_kind[f"{SIMILAR_TEXT}:"] = similar_texts(sources[""], progress)

    joint_views = [name for name in _JOINT_VIEWS if name.partition("_")[2] in ("", *sources)]
    kind_views = _KIND_VIEWS[: max(1, _MAX_KIND_VIEWS // max(1, len(by_kind)))]
    plan = [*product(joint, joint_views), *product(by_kind, kind_views)]
    names, sides = [*own.views, *map("".join, plan)], joint | by_kind
    x = torch.empty(graph.num_nodes, len(names), RANK)
    for place, name in enumerate(list(own.views)):
        x[:, place] = own.views.pop(name)
    for place, (side, name) in enumerate(plan, start=len(names) - len(plan)):
        reach, _, source = name.partition("_")
        start = _markers(sides[side]) if reach == "structure" else sources[source]
        hops, restart = _HOPS_AND_RESTART[reach]
        spread = partial(sides[side].pagerank, hops=hops, restart=restart, progress=progress)
        x[:, place] = principal(start, side + name, transforms, spread=spread)
    return Views(names, x.flatten(1), graph.text_vectors, own.tf_idf, sides)


def _markers(adjacency: Adjacency) -> Tensor:
    """Random vectors which, once propagated, are alike within a community whatever it says."""
    size = len(adjacency.connected)
    markers = torch.randn(size, 2 * RANK, generator=torch.Generator().manual_seed(0))
    # An isolated node would keep its own noise.
    return markers.mul_(adjacency.connected[:, None])
