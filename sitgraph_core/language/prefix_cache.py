"""Reading prompts with their prefixes cached.

The model is causal and frozen, and the graph tokens come last. So the keys and values of the
instruction and of a node's text depend on nothing that is trained: they are computed once, and
every training step and scoring pass after that runs only the graph tokens.
"""

import inspect
from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from sitgraph_core.batching import length_sorted_batches
from sitgraph_core.language.instruction import Instruction
from sitgraph_core.language.model import LanguageModel, Tokens
from sitgraph_core.language.reader import Reader
from sitgraph_core.progress import Progress

_STORED = torch.bfloat16
# A cached position costs a copy, not a pass through the model, so a batch can hold many more.
_CACHED_TOKENS_PER_BATCH_TOKEN = 16

KeysAndValues = tuple[Tensor, Tensor]


def cached_bytes_per_token(model: LanguageModel, max_prompt_tokens: int) -> int | None:
    """What one cached token takes, or None if padded keys and values cannot stand for a prefix.

    That rules out recurrent layers, windows shorter than a prompt, and models that take a token's
    position from its column.
    """
    if "position_ids" not in inspect.signature(model.network.forward).parameters:
        return None
    for layer in DynamicCache(config=model.network.config).layers:
        wide = type(layer) is DynamicSlidingWindowLayer and layer.sliding_window > max_prompt_tokens
        if type(layer) is not DynamicLayer and not wide:
            return None
    return _STORED.itemsize * sum(part.numel() for pair in _states(model, (0,)) for part in pair)


@torch.no_grad()
def _states(model: LanguageModel, tokens: Tokens) -> list[KeysAndValues]:
    cache = DynamicCache()
    model.network.base_model(input_ids=model.tensor([tokens]), cache=cache, use_cache=True)
    return [(keys, values) for keys, values, _ in cache]


class CachedReader(Reader):
    """Keeps the prefixes of the `capacity` most recently read texts, one slot for each."""

    def __init__(
        self, model: LanguageModel, instruction: Instruction, text_tokens: int, capacity: int
    ) -> None:
        super().__init__(model, instruction, text_tokens)
        self._capacity = capacity
        self._slot_by_text: OrderedDict[Tokens, int] = OrderedDict()
        self._shared = _states(model, instruction.tokens)
        # For each layer, keys and values of [capacity, heads, text_tokens, head_dim].
        self._slots = [
            (self._empty_slots(keys), self._empty_slots(values)) for keys, values in self._shared
        ]

    def _empty_slots(self, like: Tensor) -> Tensor:
        shape = (self._capacity, like.shape[1], self.text_tokens, like.shape[3])
        return like.new_zeros(shape, dtype=_STORED)

    @property
    def pool_size(self) -> int:
        return self._capacity

    @property
    def tokens_per_answer(self) -> int:
        return 1

    def tokens_to_prepare(self, texts: Sequence[Tokens]) -> int:
        return sum(len(text) for text in set(texts) if text not in self._slot_by_text)

    def prepare(self, texts: Sequence[Tokens], progress: Progress) -> None:
        """Cache `texts`, of which there may be at most `pool_size` distinct ones."""
        missing = []
        for text in dict.fromkeys(texts):
            if text in self._slot_by_text:
                self._slot_by_text.move_to_end(text)
            else:
                missing.append(text)
        # A short text still attends to the whole instruction, which bounds how many fit a batch.
        floor = len(self.instruction.tokens) // _CACHED_TOKENS_PER_BATCH_TOKEN
        lengths = [max(floor, len(text)) for text in missing]
        for rows in length_sorted_batches(lengths, self._batch_tokens):
            batch = [missing[row] for row in rows]
            self._store(batch)
            progress.advance("reading", sum(map(len, batch)))

    def batches(self, texts: Sequence[Tokens]) -> list[list[int]]:
        lengths = [len(self.instruction.tokens) + len(text) for text in texts]
        batches = length_sorted_batches(
            lengths, self._batch_tokens * _CACHED_TOKENS_PER_BATCH_TOKEN
        )
        return [
            batch[start : start + self._capacity]
            for batch in batches
            for start in range(0, len(batch), self._capacity)
        ]

    @torch.no_grad()
    def _store(self, texts: list[Tokens]) -> None:
        width = max(1, *map(len, texts))
        # Padding comes last, so no real token attends to it.
        tokens = self.model.tensor([text + (0,) * (width - len(text)) for text in texts])
        layers = [_PrefixLayer(shared) for shared in self._shared]
        self.model.network.base_model(
            input_ids=tokens, cache=Cache(layers=list(layers)), use_cache=True
        )
        slots = self.model.tensor([self._take_slot(text) for text in texts])
        for layer, stored in zip(layers, self._slots, strict=True):
            for states, target in zip(layer.added, stored, strict=True):
                target[slots, :, :width] = states.to(_STORED)

    def _take_slot(self, text: Tokens) -> int:
        taken = len(self._slot_by_text)
        slot = taken if taken < self._capacity else self._slot_by_text.popitem(last=False)[1]
        self._slot_by_text[text] = slot
        return slot

    def _next_token(self, texts: Sequence[Tokens], graph_tokens: Tensor) -> Tensor:
        self.prepare(texts, Progress())
        slots = self.model.tensor([self._slot_by_text[text] for text in texts])
        width, count = max(map(len, texts)), graph_tokens.shape[1]
        shared = len(self.instruction.tokens)
        ends = self.model.tensor([shared + len(text) for text in texts])[:, None]
        columns = torch.arange(shared + width + count, device=ends.device)
        layers = [
            _PrefixLayer(instruction, (keys[:, :, :width], values[:, :, :width]), slots)
            for instruction, (keys, values) in zip(self._shared, self._slots, strict=True)
        ]
        return self.model.next_token(
            graph_tokens,
            cache=Cache(layers=list(layers)),
            use_cache=True,
            attention_mask=(columns < ends) | (columns >= shared + width),
            position_ids=ends + columns[:count],
        )


class _PrefixLayer(DynamicLayer):
    """One layer's cache for one forward: the instruction, then the texts in `slots`, if any.

    It joins a batch's keys and values only when the layer asks and keeps no copy, so they are
    still in the processor's cache when attention reads them.
    """

    added: KeysAndValues

    def __init__(
        self, shared: KeysAndValues, texts: KeysAndValues | None = None, slots: Tensor | None = None
    ) -> None:
        super().__init__()
        self.is_initialized = True
        self._shared, self._texts, self._slots = shared, texts, slots

    def get_seq_length(self) -> int:
        return self._shared[0].shape[2] + (self._texts[0].shape[2] if self._texts else 0)

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: object, **kwargs: object
    ) -> KeysAndValues:
        self.added = key_states, value_states
        return self._joined(0), self._joined(1)

    def _joined(self, part: int) -> Tensor:
        added = self.added[part]
        pieces = [self._shared[part].expand(len(added), -1, -1, -1)]
        if self._texts:
            pieces.append(self._texts[part][self._slots].to(added.dtype))
        return torch.cat([*pieces, added], dim=2)
