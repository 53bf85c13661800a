"""Each shortcut in reading a prompt, against the plain computation."""

import pytest
import torch
from transformers import AttentionInterface

from sitgraph_core.config import ModelSettings
from sitgraph_core.language import prefix_attention
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.prefix_cache import CachedReader
from sitgraph_core.language.reader import Reader
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from tests.toy import CLASSES, save_model, toy_graph

TEXTS = [*toy_graph(12)[0], "", "the"]
# The cache holds bfloat16. Reading the wrong text is many times further off: see the test.
TOLERANCE = 0.05
INSTRUCTION = "Classify the text as one of:", CLASSES, "Text:"


def tokenized(reader):
    return reader.model.tokenize(TEXTS, reader.text_tokens)


def graph_tokens(reader, count=1):
    tokens = torch.randn(len(TEXTS), count, 64, generator=torch.Generator().manual_seed(0))
    return (0.2 * tokens).to(reader.model.hardware.device)


def read(reader, texts, tokens):
    result = tokens.new_full((len(texts), len(reader.instruction.answers)), torch.nan)
    for batch in reader.batches(texts):
        result[batch] = reader.log_likelihoods([texts[row] for row in batch], tokens[batch])
    return result


def one_by_one(reader, texts, tokens):
    """The model's own forward over each whole prompt, with nothing batched, padded or cached."""
    model, rows = reader.model, []
    for text, token in zip(texts, tokens, strict=True):
        prompt = torch.cat([model.embed(model.tensor(reader.instruction.tokens + text)), token])
        logits = model.network(inputs_embeds=prompt[None], use_cache=False).logits[0, -1]
        rows.append(logits.log_softmax(0)[list(reader.instruction.answers)])
    return torch.stack(rows)


@pytest.fixture
def reader(models):
    model = models.language_model
    return CachedReader(model, write_instruction(model, *INSTRUCTION), text_tokens=10, capacity=20)


@pytest.mark.parametrize("count", [1, 3])
def test_cached_prefix_matches_full_forward(reader, count):
    texts, tokens = tokenized(reader), graph_tokens(reader, count)
    expected = one_by_one(reader, texts, tokens)
    torch.testing.assert_close(read(reader, texts, tokens), expected, atol=TOLERANCE, rtol=0)
    assert (read(reader, texts[::-1], tokens) - expected).abs().max() > 10 * TOLERANCE


def test_cached_prefix_gives_the_same_gradient(reader):
    def gradient(compute):
        tokens = graph_tokens(reader).requires_grad_()
        compute(reader, tokenized(reader), tokens)[:, 0].sum().backward()
        return tokens.grad

    expected = gradient(one_by_one)
    assert (gradient(read) - expected).norm() < 0.02 * expected.norm()


def test_full_cache_evicts_and_stays_right(reader):
    small = CachedReader(reader.model, reader.instruction, text_tokens=10, capacity=3)
    texts, tokens = tokenized(small), graph_tokens(small)
    expected = one_by_one(small, texts, tokens)
    for _ in range(2):
        torch.testing.assert_close(read(small, texts, tokens), expected, atol=TOLERANCE, rtol=0)


def test_cached_texts_cost_one_position_each(reader):
    texts, positions = tokenized(reader), []
    reader.prepare(texts, Progress())
    first_layer = reader.model.network.base_model.layers[0]
    with first_layer.register_forward_pre_hook(lambda _, args: positions.append(args[0].shape[:2])):
        read(reader, texts, graph_tokens(reader))
    assert positions == [(len(texts), 1)]


@pytest.mark.parametrize("budget", [5_000, 60_000, 1_000_000])
def test_cache_stays_within_its_budget(model_settings, budget):
    settings = model_settings.model_copy(update={"prefix_cache_bytes": budget})
    reader = Models(settings).reader(*INSTRUCTION, 500)
    assert budget / 2 < reader.nbytes <= budget


def test_no_budget_reads_whole_prompts(model_settings):
    settings = model_settings.model_copy(update={"prefix_cache_bytes": 0})
    assert type(Models(settings).reader(*INSTRUCTION, 500)) is Reader


GROUPED = {"num_key_value_heads": 2, "head_dim": 16}


@pytest.mark.parametrize(
    ("architecture", "options", "expected"),
    [
        ("qwen2", {"num_key_value_heads": 2}, CachedReader),
        ("qwen3", GROUPED, CachedReader),
        ("gpt2", {}, CachedReader),
        ("gpt_neox", {}, CachedReader),
        ("opt", {"ffn_dim": 64, "word_embed_proj_dim": 64, "init_std": 0.2}, CachedReader),
        ("gemma2", GROUPED, CachedReader),
        ("gemma3_text", GROUPED, CachedReader),
        ("phi3", {}, CachedReader),
        ("falcon", {"alibi": True}, Reader),
        ("gpt_oss", GROUPED | {"num_local_experts": 4, "sliding_window": 512}, CachedReader),
        ("mistral", GROUPED | {"sliding_window": 16}, Reader),
        ("bloom", {}, Reader),
        ("mamba", {}, Reader),
        ("lfm2", {"num_key_value_heads": 2, "full_attn_idxs": [1]}, Reader),
    ],
)
def test_any_causal_model_is_read_correctly(tmp_path, architecture, options, expected):
    folder = save_model(tmp_path, architecture, initializer_range=0.2, **options)
    reader = Models(ModelSettings(language_model=folder, precision="float32")).reader(
        *INSTRUCTION, 20
    )
    texts, tokens = tokenized(reader), graph_tokens(reader)
    assert type(reader) is expected
    torch.testing.assert_close(
        read(reader, texts, tokens), one_by_one(reader, texts, tokens), atol=2 * TOLERANCE, rtol=0
    )


def test_bfloat16_stays_close_to_float32(model_settings, models):
    half = Models(model_settings.model_copy(update={"precision": "bfloat16"}))
    fast, exact = half.reader(*INSTRUCTION, 20), models.reader(*INSTRUCTION, 20)
    texts, tokens = tokenized(exact), graph_tokens(exact)
    assert fast.model.network.dtype == torch.bfloat16
    assert fast.model.identity == exact.model.identity
    assert (read(fast, texts, tokens) - one_by_one(exact, texts, tokens)).abs().mean() < TOLERANCE


def test_attention_that_the_cache_cannot_reproduce_is_noticed(model_settings, monkeypatch):
    # As if the model scaled its scores in a way that it does not pass on.
    monkeypatch.setitem(
        AttentionInterface._global_mapping,
        "sitgraph_prefix",
        lambda *parts, **options: prefix_attention._attend(*parts, **options | {"scaling": 1.0}),
    )
    assert type(Models(model_settings).reader(*INSTRUCTION, 20)) is Reader
