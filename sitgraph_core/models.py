"""The pretrained models of one process, loaded when first needed and then kept."""

from collections.abc import Sequence
from functools import cached_property

from sitgraph_core.config import ModelSettings
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.prefix_cache import CachedReader, cached_bytes_per_token
from sitgraph_core.language.reader import Reader
from sitgraph_core.text_encoder import TextEncoder

# The nodes share the prefix cache equally, within these bounds. The text vector in the graph token
# stands for the rest of a text.
_MIN_TEXT_TOKENS = 8
_MAX_TEXT_TOKENS = 64
_MAX_GRAPH_TOKENS = 8


class Models:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._reader: tuple[object, Reader] | None = None

    @cached_property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self._settings)

    @cached_property
    def language_model(self) -> LanguageModel:
        return LanguageModel(self._settings)

    def reader(self, classes: Sequence[str], num_nodes: int) -> Reader:
        """The fastest reader for such a graph. Only the latest is kept, to respect the budget."""
        key = (tuple(classes), num_nodes)
        if self._reader is None or self._reader[0] != key:
            self._reader = None
            self._reader = key, self._new_reader(classes, num_nodes)
        return self._reader[1]

    def _new_reader(self, classes: Sequence[str], num_nodes: int) -> Reader:
        model = self.language_model
        instruction = write_instruction(model, classes)
        budget = self._settings.prefix_cache_bytes
        if budget is None:
            budget = model.hardware.defaults.prefix_cache_bytes
        longest_prompt = len(instruction.tokens) + _MAX_TEXT_TOKENS + _MAX_GRAPH_TOKENS
        token_bytes = cached_bytes_per_token(model, longest_prompt)
        tokens = budget // token_bytes if token_bytes else 0
        text_tokens = min(max(tokens // num_nodes, _MIN_TEXT_TOKENS), _MAX_TEXT_TOKENS)
        if capacity := min(tokens // text_tokens, num_nodes):
            return CachedReader(model, instruction, text_tokens, capacity)
        return Reader(model, instruction, text_tokens)
