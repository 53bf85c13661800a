"""The pretrained models of one process, loaded when first needed and then kept."""

from collections.abc import Sequence
from functools import cached_property

from sitgraph_core.config import ModelSettings
from sitgraph_core.language.choice import choose_reader
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.reader import Reader
from sitgraph_core.latest import Latest
from sitgraph_core.text_encoder import TextEncoder


class Models:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._readers = Latest[Reader]()

    @cached_property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self._settings)

    @cached_property
    def language_model(self) -> LanguageModel:
        return LanguageModel(self._settings)

    def reader(self, classes: Sequence[str], num_nodes: int) -> Reader:
        """The fastest reader for such a graph. Only the latest is kept, to respect the budget."""
        return self._readers.get(
            (num_nodes, *classes), lambda: self._new_reader(classes, num_nodes)
        )

    def _new_reader(self, classes: Sequence[str], num_nodes: int) -> Reader:
        model = self.language_model
        budget = self._settings.prefix_cache_bytes
        if budget is None:
            budget = model.hardware.defaults.prefix_cache_bytes
        return choose_reader(model, write_instruction(model, classes), num_nodes, budget)
