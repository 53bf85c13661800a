"""The views that a node has by itself, and how any view is reduced to a common size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from sitgraph_core.attributes import feature_vectors, tf_idf, word_vectors
from sitgraph_core.graph import Graph
from sitgraph_core.progress import Progress
from sitgraph_core.transforms import Transforms, fitting_rows

RANK = 64
# Stretches the strongest principal axes, along which classes tend to part. 0 is plain PCA.
_SHARPENING = 0.75
# Below this length a centred vector is rounding noise, which must not be scaled up.
_NOISE = 1e-4
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class OwnViews:
    """`views` by name, each [num_nodes, RANK].

    `sources` are the text, words and features that they were reduced from, as far as there are any.
    """

    views: dict[str, Tensor]
    sources: dict[str, Tensor]
    tf_idf: csr_array


def own_views(
    graph: Graph, transforms: Transforms, progress: Progress, *, with_features: bool
) -> OwnViews:
    """Given the transforms, a node's rows depend on no other node."""
    text = _centred(graph.text_vectors, "text_vectors", transforms)
    all_words = tf_idf(graph.texts, transforms, progress)
    progress.advance("fitting")
    words = _centred(word_vectors(all_words, transforms).half(), "word_vectors", transforms)
    progress.advance("fitting")
    sources = {"text": text, "words": words}
    if with_features:
        sources["features"] = feature_vectors(graph.features or [{}] * graph.num_nodes, transforms)
    sources = {name: x for name, x in sources.items() if x.shape[1]}

    views = {}
    for name, x in sources.items():
        progress.advance("fitting")
        views[name] = principal(x, name, transforms)
        if name == "text":
            # Hate or a rumour can be a turn of phrase in any topic, which the strongest axes miss.
            views["text_detail"] = principal(x, "text_detail", transforms, sharpening=0)
    return OwnViews(views, sources, all_words)


def principal(
    x: Tensor,
    name: str,
    transforms: Transforms,
    sharpening: float = _SHARPENING,
    spread: Callable[[Tensor], Tensor] = lambda x: x,
) -> Tensor:
    """`spread(x)` on its sharpened principal axes: [num_nodes, RANK], of mean square length 1.

    `spread` must be linear and treat each column alike. So it can follow the projection, on a few
    columns, and the whole of `spread(x)` is never held.
    """

    @cache
    def sample() -> Tensor:
        rows = fitting_rows(len(x))
        return torch.cat([spread(part.float())[rows] for part in x.split(RANK, dim=1)], dim=1)

    centre = transforms.fitted(f"{name}.centre", lambda: sample().mean(0))
    axes = transforms.fitted(f"{name}.axes", lambda: _axes(sample() - centre, sharpening))
    projected = spread(torch.cat([part.float() @ axes for part in x.split(_ROWS_AT_ONCE)]))
    projected -= centre @ axes
    # The length of a feature vector is information: with one number it is all there is.
    return (
        projected
        if name.endswith("features")
        else F.normalize(projected, eps=_NOISE, out=projected)
    )


def _axes(x: Tensor, sharpening: float) -> Tensor:
    variance, vectors = torch.linalg.eigh((x.T @ x).double() / len(x))
    variance, vectors = variance.flip(0)[:RANK].clamp(min=0), vectors.flip(1)[:, :RANK]
    if variance[0] < _NOISE**2:
        return torch.zeros(x.shape[1], RANK)
    stretch = (variance / variance[0]) ** (sharpening / 2)
    scaled = vectors * stretch / (variance * stretch**2).sum().sqrt()
    return F.pad(scaled.float(), (0, RANK - scaled.shape[1]))


def _centred(x: Tensor, name: str, transforms: Transforms) -> Tensor:
    """In the precision of `x`."""
    mean = transforms.fitted(f"{name}.mean", lambda: x[fitting_rows(len(x))].float().mean(0))
    centred = torch.empty_like(x)
    for part, target in zip(x.split(_ROWS_AT_ONCE), centred.split(_ROWS_AT_ONCE), strict=True):
        target.copy_(F.normalize(part - mean, eps=_NOISE))
    return centred
