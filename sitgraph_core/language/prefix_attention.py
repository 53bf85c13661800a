"""Attention to a cached prefix, put in place of the model's own for one forward.

A `transformers` cache would hand every row of a batch its own copy of the instruction, in every
layer. Here the instruction's keys and values stay where they are, and all rows meet them in one
matrix product.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, PreTrainedModel

KeysAndValues = tuple[Tensor, Tensor]


@dataclass
class Prefix:
    """What the new positions of a batch attend to, with one pair of tensors for each layer.

    shared: [heads, 1, tokens, dim], the same for every row; texts: [heads, slots, tokens, dim], of
    which row i has `slots[i]`, with `padding`, [batch, tokens], true past its end. The forward
    leaves the new positions' own keys and values in `added`, [heads, batch, new, dim].
    """

    shared: Sequence[KeysAndValues] = ()
    texts: Sequence[KeysAndValues] = ()
    slots: Tensor = field(default_factory=lambda: torch.empty(0))
    padding: Tensor = field(default_factory=lambda: torch.empty(0))
    added: list[KeysAndValues] = field(default_factory=list)


@dataclass
class _Part:
    keys: Tensor
    values: Tensor
    hidden: Tensor | None = None


_NAME = "sitgraph_prefix"
_prefix: ContextVar[Prefix] = ContextVar(_NAME)


@contextmanager
def attending_to(network: PreTrainedModel, prefix: Prefix) -> Iterator[None]:
    # `set_attn_implementation` reads the model's source each time, which is too slow for a step.
    own, network.config._attn_implementation = network.config._attn_implementation, _NAME
    token = _prefix.set(prefix)
    try:
        yield
    finally:
        _prefix.reset(token)
        network.config._attn_implementation = own


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """query: [batch, heads * group, new, dim]; key and value: [batch, heads, new, dim]."""
    batch, heads, new, dim = key.shape
    group = query.shape[1] // heads
    parts = _parts(_prefix.get(), key.transpose(0, 1), value.transpose(0, 1), group)
    # Query heads that share a key head become further rows: [heads, batch, group * new, dim].
    rows = (query * (scaling or dim**-0.5)).reshape(batch, heads, -1, dim)
    rows = rows.transpose(0, 1).contiguous()

    scores = []
    for part in parts:
        score = _product(rows, part.keys.mT)
        score = score if softcap is None else (score / softcap).tanh() * softcap
        scores.append(score if part.hidden is None else score.masked_fill(part.hidden, -torch.inf))
    if s_aux is not None:  # A sink draws attention and has no value.
        sinks = s_aux.view(heads, 1, group, 1).repeat_interleave(new, dim=2)
        scores.append(sinks.expand(-1, batch, -1, -1).to(rows.dtype))
    widths = [score.shape[-1] for score in scores]
    weights = torch.cat(scores, dim=-1).softmax(dim=-1).split(widths, dim=-1)

    first, *others = map(_product, weights, [part.values for part in parts], strict=False)
    mixed = sum(others, first).transpose(0, 1).reshape(batch, heads * group, new, -1)
    return mixed.transpose(1, 2).contiguous(), None


def _parts(prefix: Prefix, keys: Tensor, values: Tensor, group: int) -> list[_Part]:
    """What the next layer attends to. Its new `keys` and `values` are recorded in `prefix`."""
    layer, new = len(prefix.added), keys.shape[2]
    prefix.added.append((keys, values))
    parts = [_Part(keys, values)]
    if new > 1:
        parts[0].hidden = keys.new_ones(new, new, dtype=torch.bool).triu(1).repeat(group, 1)
    if prefix.shared:
        parts.append(_Part(*prefix.shared[layer]))
    if prefix.texts:
        width = prefix.padding.shape[1]
        # Cut afterwards: selecting from a slice would first copy the whole cache.
        text_keys, text_values = (
            stored.index_select(1, prefix.slots)[:, :, :width].to(keys.dtype)
            for stored in prefix.texts[layer]
        )
        parts.append(_Part(text_keys, text_values, prefix.padding[:, None]))
    return parts


def _product(rows: Tensor, matrix: Tensor) -> Tensor:
    """rows @ matrix, without the copy for each row of the batch that broadcasting would make."""
    if matrix.shape[1] > 1:
        return rows @ matrix
    return (rows.flatten(1, 2) @ matrix[:, 0]).unflatten(1, rows.shape[1:3])


AttentionInterface.register(_NAME, _attend)
