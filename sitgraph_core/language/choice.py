"""Choosing the fastest reader that is right for a model and fits the byte budget."""

import logging

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from sitgraph_core.language.instruction import Instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.prefix_cache import CachedReader
from sitgraph_core.language.reader import Reader

# The nodes share the prefix cache equally, within these bounds. The text vector in the graph token
# stands for the rest of a text.
_MIN_TEXT_TOKENS = 8
_MAX_TEXT_TOKENS = 64
_PLAIN_TEXT_TOKENS = 32
_MAX_TAIL_TOKENS = 64
# As a share of what the prefix does to the answer. Rounding to bfloat16 stays well below it.
_MAX_CACHE_ERROR = 0.15

logger = logging.getLogger(__name__)


def choose_reader(
    model: LanguageModel,
    instruction: Instruction,
    num_texts: int,
    budget_bytes: int,
    text_tokens: int | None,
) -> Reader:
    """Without `text_tokens`, the texts are as long as the budget allows."""
    tokens = 0
    if token_bytes := _cached_bytes_per_token(model, instruction, text_tokens or _MAX_TEXT_TOKENS):
        tokens = budget_bytes // token_bytes
    else:
        logger.warning("%s cannot use cached prefixes, so rounds will be slow", model.identity)
    length = text_tokens or min(max(tokens // num_texts, _MIN_TEXT_TOKENS), _MAX_TEXT_TOKENS)
    if capacity := min(tokens // length, num_texts):
        return CachedReader(model, instruction, length, capacity)
    return Reader(model, instruction, text_tokens or _PLAIN_TEXT_TOKENS)


def _cached_bytes_per_token(
    model: LanguageModel, instruction: Instruction, text_tokens: int
) -> int | None:
    """None if keys and values cannot stand for a prefix, as with recurrent layers."""
    if not model.network.is_backend_compatible():
        return None
    longest_prompt = len(instruction.tokens) + text_tokens + _MAX_TAIL_TOKENS
    for layer in DynamicCache(config=model.network.config).layers:
        wide = type(layer) is DynamicSlidingWindowLayer and layer.sliding_window > longest_prompt
        if type(layer) is not DynamicLayer and not wide:
            return None
    trial = CachedReader(model, instruction, _MIN_TEXT_TOKENS, capacity=1)
    return trial.nbytes // _MIN_TEXT_TOKENS if _matches_plain_reading(trial) else None


@torch.no_grad()
def _matches_plain_reading(cached: CachedReader) -> bool:
    """Architectures keep adding twists to attention, so the cache is tried out."""
    model, texts = cached.model, [cached.instruction.tokens[: cached.text_tokens]]
    token = model.embed(model.tensor([cached.instruction.answers[:1]]))
    plain = Reader(model, cached.instruction, cached.text_tokens).next_token(texts, token)
    error = (cached.next_token(texts, token) - plain).abs().mean()
    return bool(error < _MAX_CACHE_ERROR * (model.next_token(token) - plain).abs().mean())
