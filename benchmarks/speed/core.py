"""The stages of the core, in this process."""

import statistics
import time
from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor

from benchmarks import peers
from benchmarks.measure import seconds, stock_encoding
from benchmarks.ours import views_and_heads
from benchmarks.speed.figures import Figure
from benchmarks.tasks import Task, models
from sitgraph_core.config import ModelSettings
from sitgraph_core.graph import Graph
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.prefix_cache import CachedReader
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.tasks import NodeTask
from sitgraph_core.views import Views

_SPLITS, _PROMPT_TOKENS, _SCORED = 20, 60, 1024


@cache
def stock_vectors(task: Task) -> tuple[Tensor, float]:
    return stock_encoding(task.texts, ModelSettings())


def _prepared(task: Task, vectors: Tensor) -> tuple[Views, Tensor]:
    return views_and_heads(Graph(task.texts, vectors, task.edge_index), task.classes, models())


def _mean_f1(task: Task, vectors: Tensor) -> float:
    views, heads = _prepared(task, vectors)
    splits = (task.random_labels(task.one_percent, seed) for seed in range(_SPLITS))
    return statistics.mean(
        task.scores(QuickModel(views, labels, heads).probabilities, labels)["macro-F1"]
        for labels in splits
    )


def encoding(task: Task) -> Iterator[Figure]:
    (stock, peer), encoder = stock_vectors(task), models().text_encoder
    encoder.encode(task.texts[:32])
    start = time.perf_counter()
    vectors = encoder.encode(task.texts)
    ours = time.perf_counter() - start
    theirs, own = _mean_f1(task, stock), _mean_f1(task, vectors)
    yield Figure(
        f"Text encoding, {task.name}",
        f"sentence-transformers: {peer:.1f} s, macro-F1 {theirs:.1f}",
        f"{ours:.1f} s, {peer / ours:.1f} times as fast; macro-F1 {own:.1f}",
        "6 times, losing under 0.3",
        peer / ours >= 6 and theirs - own < 0.3,
    )


def quick_model(task: Task) -> Iterator[Figure]:
    (vectors, _), labels = stock_vectors(task), task.random_labels(task.one_percent, 0)
    views, heads = _prepared(task, vectors)
    repeats = 1 if len(vectors) > 20_000 else 3
    peer = seconds(lambda: peers.gcn(task, labels, 0, vectors), repeats)
    refit = seconds(lambda: QuickModel(views, labels, heads).probabilities, repeats)
    first = refit + seconds(lambda: _prepared(task, vectors), repeats)
    for name, ours in ("first fit, with its views", first), ("each later fit", refit):
        yield Figure(
            f"Quick model, {task.name}: {name}",
            f"PyG's GCN: {peer:.2f} s",
            f"{ours:.2f} s, {peer / ours:.1f} times as fast",
            "5 times",
            peer / ours >= 5,
        )


@torch.no_grad()
def scoring(task: Task) -> Iterator[Figure]:
    model = models().language_model
    instruction = write_instruction(model, NodeTask.question, task.classes, "Text:")
    text_tokens = _PROMPT_TOKENS - len(instruction.tokens) - 1
    texts = model.tokenize([f" {text}" for text in task.texts[:_SCORED]], text_tokens)
    graph_tokens = model.embed(model.tensor([instruction.answers[:1]] * len(texts)))
    reader = CachedReader(model, instruction, text_tokens, capacity=len(texts))
    reader.prepare(texts, Progress())

    def score() -> None:
        for batch in reader.batches(texts):
            reader.log_likelihoods([texts[row] for row in batch], graph_tokens[batch])

    hardware = model.hardware
    size = 8192 if hardware.device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=hardware.device, dtype=hardware.dtype)
    flops = 2 * size**3 / seconds(lambda: matrix @ matrix, repeats=10)
    linear = (layer for layer in model.network.modules() if isinstance(layer, torch.nn.Linear))
    limit = flops / sum(2 * layer.weight.numel() for layer in linear)
    ours = len(texts) / seconds(score, repeats=10)
    yield Figure(
        f"Scoring {_PROMPT_TOKENS}-token prompts with cached prefixes",
        f"{flops / 1e9:,.0f} GFLOPS of matrix products: {limit:,.0f} nodes a second",
        f"{ours:,.0f} a second, {ours / limit:.0%}",
        "60%",
        ours / limit >= 0.6,
    )
