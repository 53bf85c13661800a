"""Reading a prompt: the instruction, a node's text, then its graph tokens."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from sitgraph_core.batching import length_sorted_batches
from sitgraph_core.errors import ModelError
from sitgraph_core.language.instruction import Instruction
from sitgraph_core.language.model import LanguageModel, Tokens
from sitgraph_core.progress import Progress

_POOL_SIZE = 1024


class Reader:
    """The plain computation, which suits any causal model: one forward over the whole prompt."""

    def __init__(self, model: LanguageModel, instruction: Instruction, text_tokens: int) -> None:
        self.model = model
        self.instruction = instruction
        self.text_tokens = text_tokens
        self._answers = model.tensor(instruction.answers)
        self._batch_tokens = model.hardware.defaults.batch_tokens

    @property
    def pool_size(self) -> int:
        """How many nodes a round can afford to have read."""
        return _POOL_SIZE

    @property
    def tokens_per_answer(self) -> int:
        """The positions that `log_likelihoods` runs for one prompt, at most."""
        return len(self.instruction.tokens) + self.text_tokens + 1

    def tokens_to_prepare(self, texts: Sequence[Tokens]) -> int:
        return 0

    def prepare(self, texts: Sequence[Tokens], progress: Progress) -> None:
        """Do now whatever makes later readings of `texts` cheaper."""

    def batches(self, texts: Sequence[Tokens]) -> list[list[int]]:
        """Group the positions of `texts` for `log_likelihoods`: by length, to need no mask."""
        rows_by_length = defaultdict(list)
        for row, text in enumerate(texts):
            rows_by_length[len(self.instruction.tokens) + len(text)].append(row)
        return [
            [rows[position] for position in batch]
            for length, rows in rows_by_length.items()
            for batch in length_sorted_batches([length] * len(rows), self._batch_tokens)
        ]

    def log_likelihoods(self, texts: Sequence[Tokens], graph_tokens: Tensor) -> Tensor:
        """log P(answer | prompt) over the whole vocabulary, for one of `batches`.

        graph_tokens: [batch, count, width]; returns [batch, num_classes].
        """
        likelihoods = self.next_token(texts, graph_tokens)[:, self._answers]
        if not likelihoods.isfinite().all():
            raise ModelError(
                f"{self.model.identity} gave numbers that are not finite. Set SITGRAPH_PRECISION "
                "to float32, or SITGRAPH_LANGUAGE_MODEL to another model."
            )
        return likelihoods

    def next_token(self, texts: Sequence[Tokens], graph_tokens: Tensor) -> Tensor:
        prefixes = self.model.tensor([self.instruction.tokens + text for text in texts])
        prompts = torch.cat([self.model.embed(prefixes), graph_tokens], dim=1)
        return self.model.next_token(prompts)
