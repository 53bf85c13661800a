"""The pretrained models of one process, loaded when first needed and then kept."""

from collections.abc import Sequence
from functools import cached_property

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
        self._settings = settings
        self._readers = Latest[Reader]()

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware.detect(self._settings)

    @cached_property
    def text_encoder(self) -> TextEncoder:
        with torch.random.fork_rng(devices=[]):
            return TextEncoder(self._settings)

    @cached_property
    def language_model(self) -> LanguageModel:
        with torch.random.fork_rng(devices=[]):
            return LanguageModel(self._settings)

    def forget_prefixes(self) -> None:
        self._readers = Latest[Reader]()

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
