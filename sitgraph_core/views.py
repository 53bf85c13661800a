"""The message-passing half of the graph encoder: several fixed views of each node.

No single view suits every graph: smoothing over edges finds topics and coordinated accounts, and
hides a hateful post in a civil thread. The labels decide how far to trust each (trust.py).
"""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.nn import APPNP
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import coalesce, to_torch_csr_tensor

from sitgraph_core.graph import Graph
from sitgraph_core.own_views import RANK, own_views, principal
from sitgraph_core.progress import Progress
from sitgraph_core.transforms import Transforms

TEXT_VIEWS = ("text", "text_detail", "words")
OWN_VIEWS = (*TEXT_VIEWS, "features")
_PROPAGATED_VIEWS = (
    "neighbour_text",
    "neighbour_words",
    "neighbour_features",
    "community_text",
    "community_words",
    "structure",
)

_one_hop = APPNP(K=1, alpha=0.0, normalize=False)
_pagerank = APPNP(K=10, alpha=0.1, normalize=False)
_far_pagerank = APPNP(K=20, alpha=0.03, normalize=False)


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
    adjacencies: dict[str, Tensor]

    @property
    def rank(self) -> int:
        return self.x.shape[1] // len(self.names)

    def columns(self, names: Collection[str]) -> Tensor:
        """Which columns of `x` belong to the views with these names, as a mask."""
        return torch.tensor([name in names for name in self.names]).repeat_interleave(self.rank)

    def propagated(self, side: str) -> list[str]:
        """The names of the views that come from the adjacency `side`."""
        return [side + name for name in _PROPAGATED_VIEWS if side + name in self.names]

    def text_only(self) -> "Views":
        names = [name for name in self.names if name in TEXT_VIEWS]
        return replace(self, names=names, x=self.x[:, : len(names) * self.rank], adjacencies={})


def build_views(graph: Graph, transforms: Transforms, progress: Progress | None = None) -> Views:
    """Compute the views of every node, adding to `transforms` whatever it lacks."""
    progress = progress or Progress()
    own = own_views(graph, transforms, progress, with_features=any(graph.features))
    views = dict(own.views)

    def add(name: str, x: Tensor) -> None:
        progress.advance("fitting")
        views[name] = principal(x, name, transforms)

    adjacencies = _adjacencies(graph)
    for side, adjacency in adjacencies.items():
        for name, x in own.sources.items():
            add(f"{side}neighbour_{name}", _one_hop(x, adjacency))
            if name != "features":
                add(f"{side}community_{name}", _pagerank(x, adjacency))
        add(f"{side}structure", _far_pagerank(_markers(adjacency), adjacency))
    x = torch.cat(list(views.values()), dim=1)
    return Views(list(views), x, graph.text_vectors, own.tf_idf, adjacencies)


def _adjacencies(graph: Graph) -> dict[str, Tensor]:
    """The normalised, sparse A + I of equation 1, by the prefix of its views' names."""
    weight = graph.edge_weight
    if weight is None:
        weight = torch.ones(graph.edge_index.shape[1])
    useful = (graph.edge_index[0] != graph.edge_index[1]) & (weight > 0)
    if not useful.any():
        return {}
    edge_index, weight = graph.edge_index[:, useful], weight[useful].double()
    # The unit of the weights is the user's; only their ratios should matter.
    weight = weight / weight.max()
    weight = (weight / weight.mean()).float()

    def normalised(edges: Tensor, values: Tensor) -> Tensor:
        edges, values = coalesce(edges, values, graph.num_nodes, reduce="max")
        edges, values = gcn_norm(edges, values, graph.num_nodes)
        with warnings.catch_warnings(action="ignore"):  # torch calls its CSR tensors beta
            return to_torch_csr_tensor(edges.flip(0), values, size=graph.num_nodes)

    sides = {"incoming_": edge_index, "outgoing_": edge_index.flip(0)}
    if not graph.directed:
        sides, weight = {"": torch.cat(list(sides.values()), dim=1)}, weight.repeat(2)
    weightings = {"": weight}
    # Weights may be noise, so the labels get to choose between heeding and ignoring them.
    if weight.min() < weight.max():
        weightings["unweighted_"] = torch.ones_like(weight)
    return {
        weighting + side: normalised(edges, values)
        for weighting, values in weightings.items()
        for side, edges in sides.items()
    }


def _markers(adjacency: Tensor) -> Tensor:
    """Random vectors which, once propagated, are alike within a community whatever it says."""
    size = len(adjacency)
    markers = torch.randn(size, 2 * RANK, generator=torch.Generator().manual_seed(0))
    # An isolated node would keep its own noise; the 1 is its self-loop.
    connected = (adjacency.crow_indices().diff() > 1) | (
        torch.bincount(adjacency.col_indices(), minlength=size) > 1
    )
    return markers * connected[:, None]
