"""Text vectors from any sentence-transformers model."""

from collections.abc import Sequence
from copy import copy

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor

from sitgraph_core.batching import length_sorted_batches
from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import loading
from sitgraph_core.fingerprint import fingerprint
from sitgraph_core.hardware import Hardware
from sitgraph_core.integers import use_integers_if_faithful
from sitgraph_core.text import opening

_TOKENIZED_AT_ONCE = 4096
_SAMPLE_TEXTS = (
    "The council will close the old bridge for repairs in March.",
    "lol no way this is real, who posted it??",
    "We prove a lower bound on the sample size that any such learner needs.",
    "Win $500 today! Click the link and tell 3 friends.",
    "Завтра в городе отключат воду.",
    "这条消息是假的，请不要转发。",
)


class TextEncoder:
    def __init__(self, settings: ModelSettings, setting: str = "text_encoder") -> None:
        hardware, name = Hardware.detect(settings), getattr(settings, setting)
        with loading(name, setting=f"SITGRAPH_{setting.upper()}"):
            self._model = SentenceTransformer(
                name,
                revision=getattr(settings, f"{setting}_revision"),
                device=str(hardware.device),
                model_kwargs={"dtype": hardware.dtype, "use_safetensors": True},
            )
        wanted = settings.text_encoder_tokens or hardware.defaults.text_encoder_tokens
        self.max_tokens = min(wanted, self._model.max_seq_length or wanted)
        self._batch_tokens = 2 * hardware.defaults.batch_tokens
        self._weights = f"{name}@{fingerprint(self._model)}"
        if hardware.integers:
            use_integers_if_faithful(self._model, lambda: self.encode(_SAMPLE_TEXTS))

    @property
    def identity(self) -> str:
        """Vectors are interchangeable exactly when their encoders have the same one."""
        return f"{self._weights}/{self.max_tokens}"

    def acting_as(self, identity: str) -> TextEncoder | None:
        """These weights, reading as many tokens as that encoder did. None if it had others."""
        weights, _, tokens = identity.rpartition("/")
        if weights != self._weights:
            return None
        other = copy(self)
        other.max_tokens = int(tokens)
        return other

    def token_counts(self, texts: Sequence[str]) -> list[int]:
        """How many tokens of each text are read, which is what encoding it costs."""
        counts: list[int] = []
        for start in range(0, len(texts), _TOKENIZED_AT_ONCE):
            batch = [
                opening(text, self.max_tokens) for text in texts[start : start + _TOKENIZED_AT_ONCE]
            ]
            tokens = self._model.tokenizer(batch, truncation=True, max_length=self.max_tokens)
            counts += map(len, tokens["input_ids"])
        return counts

    def encode(self, texts: Sequence[str]) -> Tensor:
        """Return unit vectors, [len(texts), dim], running the model once for each distinct text."""
        # Some tokenizers make no token at all of an empty text, which no model can read.
        openings = [opening(text, self.max_tokens) or " " for text in texts]
        distinct = list(dict.fromkeys(openings))
        vectors: dict[str, Tensor] = {}
        self._model.max_seq_length = self.max_tokens
        for rows in length_sorted_batches(self.token_counts(distinct), self._batch_tokens):
            batch = [distinct[row] for row in rows]
            encoded = self._model.encode(
                batch, batch_size=len(batch), convert_to_tensor=True, show_progress_bar=False
            )
            vectors.update(zip(batch, encoded.float().cpu(), strict=True))
        return torch.nn.functional.normalize(torch.stack([vectors[text] for text in openings]))
