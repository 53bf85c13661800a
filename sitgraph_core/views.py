"""The message-passing half of the graph encoder: several fixed views of each node.

No single view suits every graph: smoothing over edges finds topics and coordinated accounts, and
hides a hateful post in a civil thread. The labels decide how far to trust each (trust.py).
"""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.nn import APPNP
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import coalesce, to_torch_csr_tensor

from sitgraph_core.attributes import feature_vectors, tf_idf, word_vectors
from sitgraph_core.graph import Graph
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
_RANK = 64
# Stretches the strongest principal axes, along which classes tend to part. 0 is plain PCA.
_SHARPENING = 0.75
# Below this length a centred vector is rounding noise, which must not be scaled up.
_NOISE = 1e-4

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


def build_views(graph: Graph, transforms: Transforms) -> Views:
    """Compute the views of every node, adding to `transforms` whatever it lacks."""
    text = _centred(graph.text_vectors.float(), "text_vectors", transforms)
    all_words = tf_idf(graph.texts, transforms)
    words = _centred(word_vectors(all_words, transforms), "word_vectors", transforms)
    views: dict[str, Tensor] = {}

    def add(
        name: str, x: Tensor, sharpening: float = _SHARPENING, *, unit_rows: bool = True
    ) -> None:
        if x.shape[1]:
            views[name] = _principal(x, name, transforms, sharpening, unit_rows=unit_rows)

    add("text", text)
    # Hate or a rumour can be a turn of phrase in any topic, which the strongest axes miss.
    add("text_detail", text, sharpening=0)
    add("words", words)
    features = torch.zeros(graph.num_nodes, 0)
    if any(graph.features):
        features = feature_vectors(graph.features, transforms)
    # The length of a feature vector is information: with one number it is all there is.
    add("features", features, unit_rows=False)
    adjacencies = _adjacencies(graph)
    for side, adjacency in adjacencies.items():
        add(f"{side}neighbour_text", _one_hop(text, adjacency))
        add(f"{side}community_text", _pagerank(text, adjacency))
        if words.shape[1]:
            add(f"{side}neighbour_words", _one_hop(words, adjacency))
            add(f"{side}community_words", _pagerank(words, adjacency))
        if features.shape[1]:
            add(f"{side}neighbour_features", _one_hop(features, adjacency), unit_rows=False)
        add(f"{side}structure", _far_pagerank(_markers(adjacency), adjacency))
    x = torch.cat(list(views.values()), dim=1)
    return Views(list(views), x, graph.text_vectors, all_words, adjacencies)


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
    markers = torch.randn(size, 2 * _RANK, generator=torch.Generator().manual_seed(0))
    # An isolated node would keep its own noise; the 1 is its self-loop.
    connected = (adjacency.crow_indices().diff() > 1) | (
        torch.bincount(adjacency.col_indices(), minlength=size) > 1
    )
    return markers * connected[:, None]


def _centred(x: Tensor, name: str, transforms: Transforms) -> Tensor:
    return F.normalize(x - transforms.fitted(f"{name}.mean", lambda: x.mean(0)), eps=_NOISE)


def _principal(
    x: Tensor, name: str, transforms: Transforms, sharpening: float, *, unit_rows: bool
) -> Tensor:
    """Project onto the sharpened principal axes: [num_nodes, _RANK], of mean square length 1."""
    x = x - transforms.fitted(f"{name}.centre", lambda: x.mean(0))

    def axes() -> Tensor:
        variance, vectors = torch.linalg.eigh((x.T @ x).double() / len(x))
        variance, vectors = variance.flip(0)[:_RANK].clamp(min=0), vectors.flip(1)[:, :_RANK]
        if variance[0] < _NOISE**2:
            return torch.zeros(x.shape[1], _RANK)
        stretch = (variance / variance[0]) ** (sharpening / 2)
        scaled = vectors * stretch / (variance * stretch**2).sum().sqrt()
        return F.pad(scaled.float(), (0, _RANK - scaled.shape[1]))

    projected = x @ transforms.fitted(f"{name}.axes", axes)
    return F.normalize(projected, eps=_NOISE) if unit_rows else projected
