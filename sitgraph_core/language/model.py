"""A pretrained causal language model, loaded once. Its own weights are never trained."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import loading
from sitgraph_core.fingerprint import fingerprint
from sitgraph_core.hardware import Hardware

Tokens = tuple[int, ...]


class LanguageModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.hardware = Hardware.detect(settings)
        name = settings.language_model or self.hardware.defaults.language_model
        revision = settings.language_model_revision
        with loading(name, setting="SITGRAPH_LANGUAGE_MODEL"):
            self.tokenizer = AutoTokenizer.from_pretrained(
                name, revision=revision, trust_remote_code=False
            )
            self.network: PreTrainedModel = AutoModelForCausalLM.from_pretrained(
                name,
                revision=revision,
                dtype=self.hardware.dtype,
                device_map=self.hardware.device,
                use_safetensors=True,
                trust_remote_code=False,
            )
        self.network.eval().requires_grad_(False)
        self.identity = f"{name}@{fingerprint(self.network)}"
        # Switches off whichever adapter is attached (adapter.py).
        self.unadapted: Callable[[], AbstractContextManager[object]] = nullcontext

    def tokenize(self, texts: list[str], max_tokens: int) -> list[Tokens]:
        """Tokenize users' text, in which something like `<|endoftext|>` is only text."""
        encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True)
        return [tuple(ids[:max_tokens]) for ids in encoded["input_ids"]]

    def tensor(self, numbers: object) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.hardware.device)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.network.get_input_embeddings()(tokens)

    def next_token(
        self, embeddings: Tensor, after: Tensor | None = None, **context: object
    ) -> Tensor:
        """Log-probabilities of the token that follows each position in the mask `after`.

        By default that is each row's last. Returns [positions, vocabulary].
        """
        output = self.network(
            inputs_embeds=embeddings.to(self.hardware.dtype),
            logits_to_keep=1 if after is None else after,
            use_cache=False,
            **context,
        )
        return output.logits.flatten(end_dim=-2).log_softmax(dim=-1, dtype=torch.float32)
