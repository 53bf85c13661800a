"""Prompts of words and vectors, and putting a batch of them before the language model."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sitgraph_core.language.model import Tokens
from sitgraph_core.language.reader import Reader
from sitgraph_core.text import opening

_VECTOR = -1
_MAX_PIECE_TOKENS = 512
_REMEMBERED_PIECES = 2**14
# Tails that share a batch are padded to the longest, so they may differ only by this factor.
_LENGTH_RATIO = 1.6


@dataclass(frozen=True)
class Prompt:
    """`context` is read once by the frozen model, and is cut if it is too long. `tail` is not.

    The tail is run at every step. Each row of a tensor in it, [count, dim], is projected into one
    graph token.
    """

    context: str
    tail: Sequence[str | Tensor]


@dataclass(frozen=True)
class Lesson:
    """`answer` holds words, and classes by their number."""

    prompt: Prompt
    answer: Sequence[str | int]


@dataclass(frozen=True)
class _Row:
    context: Tokens
    tail: list[int]
    vectors: list[Tensor]
    answer: list[int]


class Prompter:
    def __init__(self, reader: Reader, project: Callable[[Tensor], Tensor]) -> None:
        self._reader, self._project = reader, project
        model = self._model = reader.model
        self.tokens = lru_cache(_REMEMBERED_PIECES)(
            lambda words: model.tokenize([words], _MAX_PIECE_TOKENS)[0]
        )

    def clip(self, text: str, tokens: int) -> str:
        """The start of `text`, on one line."""
        kept = self.tokens(f" {opening(text, tokens)}")[:tokens]
        return str(self._model.tokenizer.decode(list(kept))).strip()

    def context(self, prompt: Prompt) -> Tokens:
        return self.tokens(prompt.context)[: self._reader.text_tokens]

    def tail_length(self, prompt: Prompt) -> int:
        return len(self._row(prompt, ()).tail)

    def log_likelihoods(self, prompts: Sequence[Prompt]) -> Iterator[tuple[list[int], Tensor]]:
        """In batches: the positions in `prompts`, and log P(class's answer), [batch, classes]."""
        rows = [self._row(prompt, [0]) for prompt in prompts]
        for batch in self._batches(rows):
            yield batch, self._reader.log_likelihoods(*self._inputs([rows[at] for at in batch]))

    def losses(self, lessons: Sequence[Lesson]) -> Iterator[tuple[list[int], Tensor]]:
        """In batches: the positions in `lessons`, and each answer's mean loss a token."""
        rows = [self._row(lesson.prompt, lesson.answer) for lesson in lessons]
        for batch in self._batches(rows):
            answers = [rows[at].answer for at in batch]
            wanted = self._model.tensor([[token] for answer in answers for token in answer])
            likelihoods = self._reader.next_token(*self._inputs([rows[at] for at in batch]))
            parts = likelihoods.gather(1, wanted).split([len(answer) for answer in answers])
            yield batch, -torch.stack([part.mean() for part in parts])

    def _row(self, prompt: Prompt, answer: Sequence[str | int]) -> _Row:
        tail: list[int] = []
        wanted: list[int] = []
        for piece in prompt.tail:
            tail += self.tokens(piece) if isinstance(piece, str) else [_VECTOR] * len(piece)
        for word in answer:
            by_class = self._reader.instruction.answers
            wanted += self.tokens(word) if isinstance(word, str) else [by_class[word]]
        vectors = [piece for piece in prompt.tail if isinstance(piece, Tensor)]
        return _Row(self.context(prompt), tail + wanted[:-1], vectors, wanted)

    def _batches(self, rows: Sequence[_Row]) -> Iterator[list[int]]:
        groups = defaultdict(list)
        longest = max(len(row.tail) for row in rows)
        for at, row in enumerate(rows):
            groups[int(math.log(longest / len(row.tail), _LENGTH_RATIO))].append(at)
        for group in groups.values():
            length = max(len(rows[at].tail) for at in group)
            for batch in self._reader.batches([rows[at].context for at in group], length):
                yield [group[position] for position in batch]

    def _inputs(self, rows: Sequence[_Row]) -> tuple[list[Tokens], Tensor, Tensor]:
        model = self._model
        # Padding comes last, so no real token attends to it.
        tokens = pad_sequence([model.tensor(row.tail) for row in rows], batch_first=True)
        tails = model.embed(tokens.clamp(min=0)).float()
        if vectors := [vectors for row in rows for vectors in row.vectors]:
            tails[tokens == _VECTOR] = self._project(torch.cat(vectors).to(tails.device))
        positions = model.tensor(range(tokens.shape[1]))
        ends = model.tensor([[len(row.tail)] for row in rows])
        starts = ends - model.tensor([[len(row.answer)] for row in rows])
        return [row.context for row in rows], tails, (starts <= positions) & (positions < ends)
