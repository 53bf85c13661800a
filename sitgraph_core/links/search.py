"""A node's likeliest missing links. Cheap searches propose a few hundred pairs to score."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from sitgraph_core.examples import Head
from sitgraph_core.links.features import PairFeatures

_PROPOSALS = 128


def missing_links(
    features: PairFeatures, head: Head, node: int, limit: int, known: Collection[int] = ()
) -> tuple[Tensor, Tensor]:
    """Nodes that are neither its neighbours nor `known`, best first, and their probabilities."""
    others = torch.from_numpy(_proposals(features, node, max(limit, _PROPOSALS), known))
    logits = head.logits(features(torch.stack([torch.full_like(others, node), others], dim=1)))
    best = (logits[:, 1] - logits[:, 0]).argsort(descending=True, stable=True)[:limit]
    return others[best], logits[best].double().softmax(dim=1)[:, 1]


def _proposals(features: PairFeatures, node: int, count: int, known: Collection[int]) -> np.ndarray:
    """The nearest by meaning, by words, and by paths of two and of three steps."""
    adjacency, damping = features.adjacency, features.damping
    neighbours = adjacency[[node]]
    two_steps = neighbours @ damping @ damping @ adjacency
    three_steps = two_steps @ damping @ adjacency
    searches = [
        features.text @ features.text[node],
        features.words @ features.words[[node]].toarray()[0],
        two_steps.toarray()[0],
        three_steps.toarray()[0],
    ]
    is_open = np.ones(adjacency.shape[0], bool)
    is_open[[node, *neighbours.indices, *known]] = False
    allowed = np.flatnonzero(is_open)
    if len(allowed) <= count:
        return allowed
    return allowed[
        np.unique([np.argpartition(-scores[allowed], count)[:count] for scores in searches])
    ]
