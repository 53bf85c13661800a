"""Reading prompts with their prefixes cached.

The model is causal and frozen, and the trained part of a prompt, its tail, comes last. So the keys
and values of the instruction and of a node's text depend on nothing that is trained: they are
computed once, and every training step and scoring pass after that runs only the tail.
"""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor

from sitgraph_core.batching import length_sorted_batches
from sitgraph_core.language.instruction import Instruction
from sitgraph_core.language.model import LanguageModel, Tokens
from sitgraph_core.language.prefix_attention import KeysAndValues, Prefix, attending_to
from sitgraph_core.language.reader import Reader
from sitgraph_core.progress import Progress

_STORED = torch.bfloat16
# A cached position costs a copy, not a pass through the model, so a batch can hold many more.
_CACHED_TOKENS_PER_BATCH_TOKEN = 16
# An answer's logits span the vocabulary, so they count towards the size of a batch too.
_LOGITS_PER_CACHED_TOKEN = 3000


class CachedReader(Reader):
    """Keeps the prefixes of the `capacity` most recently read texts, one slot for each."""

    def __init__(
        self, model: LanguageModel, instruction: Instruction, text_tokens: int, capacity: int
    ) -> None:
        super().__init__(model, instruction, text_tokens)
        self._capacity = capacity
        self._slot_by_text: OrderedDict[Tokens, int] = OrderedDict()
        self._shared = self._states([instruction.tokens], Prefix(), start=0)
        self._slots = [
            (self._empty_slots(keys), self._empty_slots(values)) for keys, values in self._shared
        ]

    def _empty_slots(self, like: Tensor) -> Tensor:
        heads, _, _, dim = like.shape
        return like.new_zeros((heads, self._capacity, self.text_tokens, dim), dtype=_STORED)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for layer in self._slots for part in layer)

    @property
    def pool_size(self) -> int:
        return self._capacity

    @property
    def tokens_reread(self) -> int:
        return 0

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
        for rows in length_sorted_batches(list(map(len, missing)), self._batch_tokens):
            batch = [missing[row] for row in rows]
            self._store(batch)
            progress.advance("reading", sum(map(len, batch)))

    def batches(self, texts: Sequence[Tokens], tail_length: int = 1) -> list[list[int]]:
        answer = 1 + len(self.model.tokenizer) // _LOGITS_PER_CACHED_TOKEN
        answer += (tail_length - 1) * _CACHED_TOKENS_PER_BATCH_TOKEN
        lengths = [len(text) + answer for text in texts]
        batches = length_sorted_batches(
            lengths, self._batch_tokens * _CACHED_TOKENS_PER_BATCH_TOKEN
        )
        return [
            batch[start : start + self._capacity]
            for batch in batches
            for start in range(0, len(batch), self._capacity)
        ]

    @torch.no_grad()
    def _states(self, texts: list[Tokens], prefix: Prefix, start: int) -> list[KeysAndValues]:
        width = max(1, *map(len, texts))
        # Padding comes last, so no real token attends to it.
        tokens = self.model.tensor([text + (0,) * (width - len(text)) for text in texts])
        positions = self.model.tensor([range(start, start + width)])
        with self.model.unadapted(), attending_to(self.model.network, prefix):
            self.model.network.base_model(input_ids=tokens, position_ids=positions, use_cache=False)
        return prefix.added

    def _store(self, texts: list[Tokens]) -> None:
        layers = self._states(texts, Prefix(self._shared), start=len(self.instruction.tokens))
        slots = self.model.tensor([self._take_slot(text) for text in texts])
        for computed, stored in zip(layers, self._slots, strict=True):
            for states, target in zip(computed, stored, strict=True):
                target[:, slots, : states.shape[2]] = states.to(_STORED)

    def _take_slot(self, text: Tokens) -> int:
        taken = len(self._slot_by_text)
        slot = taken if taken < self._capacity else self._slot_by_text.popitem(last=False)[1]
        self._slot_by_text[text] = slot
        return slot

    def _read(self, texts: Sequence[Tokens], tails: Tensor, after: Tensor | None) -> Tensor:
        self.prepare(texts, Progress())
        slots = self.model.tensor([self._slot_by_text[text] for text in texts])
        lengths = self.model.tensor([[len(text)] for text in texts])
        padding = self.model.tensor(range(max(1, *map(len, texts)))) >= lengths
        offsets = self.model.tensor(range(tails.shape[1])) + len(self.instruction.tokens)
        with attending_to(self.model.network, Prefix(self._shared, self._slots, slots, padding)):
            return self.model.next_token(tails, after, position_ids=lengths + offsets)
