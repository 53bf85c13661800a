"""What the classes' names and descriptions say about each node, before any label.

On topics that is most of the answer, and on `fake` against `real` it is worse than nothing. So it
is only a candidate for the quick model's prior mean, and the labels decide on its weight.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from sitgraph_core.attributes import tf_idf
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import TEXT_VIEWS, Views

_SHARPNESS = 1.5
_RIDGE = 0.015
_MAX_NODES = 10_000
_COMMUNITY_VIEWS = ("community_text", "community_words")


def class_texts(classes: Sequence[str], descriptions: Mapping[str, str]) -> list[str]:
    """The text that stands for each class."""
    return [
        name.replace("_", " ") + (f": {descriptions[name]}" if name in descriptions else "")
        for name in classes
    ]


def name_heads(
    views: Views, texts: Sequence[str], text_vectors: Tensor, transforms: Transforms
) -> Tensor:
    """Linear heads over the views that answer as the `class_texts` do: [heads, dim, num_classes].

    The first reads a node's own text, and a second, if there are edges, its community's. Fitting
    them spreads a name to the nodes that resemble those which it matches.
    """
    rows = fixed_sample(len(views.x), _MAX_NODES)
    meaning = views.text_vectors[rows].float() @ text_vectors.T
    words = torch.from_numpy((views.words[rows.numpy()] @ tf_idf(texts, transforms).T).toarray())
    similarity = _standardised(_standardised(meaning) + _standardised(words))
    x, guesses = views.x[rows], (_SHARPNESS * len(texts) ** 0.5 * similarity).softmax(dim=1)
    community = [name for name in views.names if name.endswith(_COMMUNITY_VIEWS)]
    groups = [TEXT_VIEWS, community] if community else [TEXT_VIEWS]
    return torch.stack([_head(x, views.columns(group), guesses) for group in groups])


def _standardised(scores: Tensor) -> Tensor:
    """Some names are near to everything, so each class is measured against its own spread."""
    scores = scores - scores.mean(dim=0)
    scores = scores / scores.square().mean(dim=0).sqrt().clamp(min=1e-4)
    scores = scores - scores.mean(dim=1, keepdim=True)
    return scores / _length(scores)


def _head(x: Tensor, columns: Tensor, guesses: Tensor) -> Tensor:
    head, x = torch.zeros(len(columns), guesses.shape[1]), x[:, columns]
    gram = x.T @ x / len(x) + _RIDGE * torch.eye(x.shape[1])
    weight = torch.linalg.solve(gram, x.T @ (guesses - guesses.mean(dim=0)) / len(x))
    weight = weight / (x @ weight).square().mean(dim=0).sqrt().clamp(min=1e-4)
    weight = weight - weight.mean(dim=1, keepdim=True)
    head[columns] = weight / _length(x @ weight)
    return head


def _length(scores: Tensor) -> Tensor:
    return scores.square().sum(dim=1).mean().sqrt().clamp(min=1e-2)
