"""Reading a prompt: the instruction, a text, then a tail of embeddings."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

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
        """How many texts a round can afford to have read."""
        return _POOL_SIZE

    @property
    def tokens_reread(self) -> int:
        """The positions before the tail that `next_token` runs for one prompt, at most."""
        return len(self.instruction.tokens) + self.text_tokens

    def tokens_to_prepare(self, texts: Sequence[Tokens]) -> int:
        return 0

    def prepare(self, texts: Sequence[Tokens], progress: Progress) -> None:
        """Do now whatever makes later readings of `texts` cheaper."""

    def batches(self, texts: Sequence[Tokens], tail_length: int = 1) -> list[list[int]]:
        """Group the positions of `texts` for `next_token`."""
        others = len(self.instruction.tokens) + tail_length
        return length_sorted_batches([len(text) + others for text in texts], self._batch_tokens)

    def log_likelihoods(
        self, texts: Sequence[Tokens], tails: Tensor, after: Tensor | None = None
    ) -> Tensor:
        """`next_token` for the answers alone: [positions, num_classes]."""
        return self.next_token(texts, tails, after)[:, self._answers]

    def next_token(
        self, texts: Sequence[Tokens], tails: Tensor, after: Tensor | None = None
    ) -> Tensor:
        """log P(token | prompt), for one of `batches`: [positions, vocabulary].

        tails: [batch, length, width]; `after` masks the positions to read, by default the last.
        """
        likelihoods = self._read(texts, tails, after)
        if not likelihoods[:, self._answers].isfinite().all():
            raise ModelError(
                f"{self.model.identity} gave numbers that are not finite. Set SITGRAPH_PRECISION "
                "to float32, or SITGRAPH_LANGUAGE_MODEL to another model."
            )
        return likelihoods

    def _read(self, texts: Sequence[Tokens], tails: Tensor, after: Tensor | None) -> Tensor:
        model = self.model
        if after is None:
            after = (model.tensor(range(tails.shape[1])) == tails.shape[1] - 1).repeat(
                len(tails), 1
            )
        prompts, masks = [], []
        for text, tail, mask in zip(texts, tails, after, strict=True):
            prefix = model.embed(model.tensor(self.instruction.tokens + text))
            prompts.append(torch.cat([prefix, tail]))
            masks.append(torch.cat([mask.new_zeros(len(prefix)), mask]))
        # Padding comes last, so no real token attends to it.
        return model.next_token(
            *(pad_sequence(rows, batch_first=True) for rows in (prompts, masks))
        )
