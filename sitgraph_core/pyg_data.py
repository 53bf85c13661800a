"""Reading a PyG `Data`. Each error names the attribute at fault and the remedy."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch_geometric.data import Data

from sitgraph_core.graph import Edges, Labels

_UNLABELLED = -1


def read_texts(data: Data) -> list[str]:
    if not isinstance(data, Data):
        raise TypeError(f"Pass a torch_geometric.data.Data, not a {type(data).__name__}.")
    given = data.get("texts", ())
    texts = [] if isinstance(given, str) else list(given)
    if not texts:
        raise ValueError("Set data.texts to a list with one string for each node.")
    for node, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f'data.texts[{node}] is {text!r}. Use "" for a node without text.')
    return texts


def read_labels(data: Data, size: int, num_classes: int) -> Labels:
    """Those in `train_mask`, if there is one. No other is read."""
    classes = _column(data, "y", size, "node")
    if classes is None:
        raise ValueError("Set data.y to each node's class, with -1 where it is unknown.")
    known = classes != _UNLABELLED
    if (mask := _column(data, "train_mask", size, "node")) is not None:
        if mask.dtype != torch.bool:
            raise ValueError("data.train_mask must be True or False for each node: use .bool().")
        known &= mask
    classes = _positions(classes[known], "y", num_classes, "classes")
    if len(classes.unique()) < 2:
        raise ValueError("data.y has labels for fewer than two classes. Label more nodes.")
    return Labels(known.nonzero()[:, 0], classes)


def read_edges(data: Data, size: int, kinds: Sequence[str] | None) -> tuple[Edges, list[str]]:
    """The edges and the names of their kinds, which without `kinds` are the types' numbers."""
    ends = torch.as_tensor(data.get("edge_index", torch.zeros(2, 0))).cpu()
    if ends.dim() != 2 or len(ends) != 2:
        raise ValueError(f"data.edge_index is {list(ends.shape)} and must be [2, num_edges].")
    ends, count = _positions(ends, "edge_index", size, "texts"), ends.shape[1]

    weights = _column(data, "edge_weight", count, "edge")
    weights = torch.ones(count) if weights is None else weights.double()
    if not (weights.isfinite() & (weights >= 0)).all():
        raise ValueError("data.edge_weight must be finite and not negative.")

    types = _column(data, "edge_type", count, "edge")
    types = torch.zeros(count) if types is None else types
    if kinds is None:
        numbers, types = types.unique(return_inverse=True)
        kinds = [f"type {number}" for number in numbers.tolist()]
    return Edges(ends, weights, _positions(types, "edge_type", len(kinds), "kinds")), list(kinds)


def _column(data: Data, name: str, size: int, owner: str) -> Tensor | None:
    if data.get(name, None) is None:
        return None
    try:
        values = torch.as_tensor(data[name]).detach().cpu()
    except (TypeError, ValueError) as error:
        raise ValueError(f"data.{name} must be a tensor of numbers.") from error
    if values.shape not in [(size,), (size, 1)]:
        raise ValueError(
            f"data.{name} is {list(values.shape)} and must be [{size}]: one value for each {owner}."
        )
    return values.flatten()


def _positions(values: Tensor, name: str, size: int, among: str) -> Tensor:
    wrong = values[(values != values.long()) | (values < 0) | (values >= size)]
    if len(wrong):
        raise ValueError(
            f"data.{name} has {wrong[0].item()}, but there are {size} {among}. "
            f"Use whole numbers from 0 to {size - 1}."
        )
    return values.long()
