"""The pretrained models of one process, loaded when first needed and then kept."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import torch

from sitgraph_core.config import ModelSettings
from sitgraph_core.hardware import Hardware
from sitgraph_core.language.choice import choose_reader
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.reader import Reader
from sitgraph_core.latest import Latest
from sitgraph_core.text_encoder import TextEncoder


class Models:
    """Loading draws no seeded random number, so it does not matter when it happens."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._encoder_setting = settings, "text_encoder"
        self._readers, self._loaded = Latest[Reader](), dict[str, Any]()

    def for_language(self, language: str | None) -> Models:
        """The same models, with the multilingual text encoder for any language but English."""
        models = copy(self)
        if language and language.partition("-")[0].lower() != "en":
            models._encoder_setting = "multilingual_text_encoder"
        return models

    @property
    def hardware(self) -> Hardware:
        return self._once("hardware", Hardware.detect)

    @property
    def text_encoder(self) -> TextEncoder:
        return self._once(self._encoder_setting, TextEncoder, self._encoder_setting)

    @property
    def language_model(self) -> LanguageModel:
        return self._once("language_model", LanguageModel)

    def _once[T](self, name: str, load: Callable[..., T], *arguments: str) -> T:
        if name not in self._loaded:
            with torch.random.fork_rng(devices=[]):
                self._loaded[name] = load(self._settings, *arguments)
        return self._loaded[name]

    def forget_prefixes(self) -> None:
        self._readers.clear()

    def reader(
        self,
        question: str,
        classes: Sequence[str],
        lead_in: str,
        num_texts: int,
        text_tokens: int | None = None,
    ) -> Reader:
        """The fastest reader for such prompts. Only the latest is kept, to respect the budget."""

        def build() -> Reader:
            model, budget = self.language_model, self._settings.prefix_cache_bytes
            if budget is None:
                budget = model.hardware.defaults.prefix_cache_bytes
            instruction = write_instruction(model, question, classes, lead_in)
            return choose_reader(model, instruction, num_texts, budget, text_tokens)

        return self._readers.get((question, lead_in, num_texts, text_tokens, *classes), build)
