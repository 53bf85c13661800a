"""Scoring with cached prefixes, against transformers on the same 60-token prompts."""

import torch
from torch import Tensor

from benchmarks.measure import parse_arguments, print_table, seconds
from sitgraph_core.hardware import Hardware
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.prefix_cache import CachedReader
from sitgraph_core.progress import Progress
from sitgraph_core.tasks import NodeTask

PROMPT_TOKENS = 60
# Each peer is credited with its best batch size.
PEER_BATCHES = {"cpu": (16, 64), "cuda": (256, 1024)}


def forward_rate(model: LanguageModel, prompts: Tensor) -> float:
    def rate(batch: Tensor) -> float:
        return len(batch) / seconds(lambda: model.next_token(batch), repeats=2)

    return max(rate(prompts[:size]) for size in PEER_BATCHES[prompts.device.type])


def generate_rate(model: LanguageModel, prompts: Tensor) -> float:
    def rate(batch: Tensor) -> float:
        options = {"max_new_tokens": 3, "min_new_tokens": 3, "do_sample": False}
        mask = torch.ones(batch.shape[:2], dtype=torch.long, device=batch.device)
        generate = model.network.generate
        return len(batch) / seconds(
            lambda: generate(inputs_embeds=batch, attention_mask=mask, **options),  # type: ignore[operator]
            repeats=2,
        )

    return max(rate(prompts[:size]) for size in PEER_BATCHES[prompts.device.type])


def matmul_flops(hardware: Hardware) -> float:
    size = 8192 if hardware.device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=hardware.device, dtype=hardware.dtype)
    return 2 * size**3 / seconds(lambda: matrix @ matrix, repeats=10)


@torch.no_grad()
def main() -> None:
    data, settings = parse_arguments(__doc__)
    model = LanguageModel(settings)
    instruction = write_instruction(
        model, NodeTask.question, sorted(set(data.truth.values())), "Text:"
    )
    text_tokens = PROMPT_TOKENS - len(instruction.tokens) - 1
    texts = model.tokenize([f" {node['text']}" for node in data.nodes], text_tokens)
    graph_tokens = model.embed(model.tensor([instruction.answers[:1]] * len(texts)))

    reader = CachedReader(model, instruction, text_tokens, capacity=len(texts))
    building = seconds(lambda: reader.prepare(texts, Progress()))

    def score() -> None:
        for batch in reader.batches(texts):
            reader.log_likelihoods([texts[row] for row in batch], graph_tokens[batch])

    cached = len(texts) / seconds(score, repeats=3)
    full = [instruction.tokens + text for text in texts if len(text) == text_tokens]
    prompts = torch.cat([model.embed(model.tensor(full)), graph_tokens[: len(full)]], dim=1)
    dtype = str(model.hardware.dtype).removeprefix("torch.")
    rates = {
        f"cached prefixes, {dtype}": cached,
        f"one batched forward, {dtype}": forward_rate(model, prompts),
        f"batched generate, 3 new tokens, {dtype}": generate_rate(model, prompts),
    }
    if dtype != "bfloat16":
        half = LanguageModel(settings.model_copy(update={"precision": "bfloat16"}))
        rates["one batched forward, bfloat16"] = forward_rate(half, prompts)
    linear = [layer for layer in model.network.modules() if isinstance(layer, torch.nn.Linear)]
    flops = matmul_flops(model.hardware)
    rates[f"matmul limit, {flops / 1e9:,.0f} GFLOPS"] = flops / sum(
        2 * x.weight.numel() for x in linear
    )

    print(f"{data.name}, {model.identity}; building the prefixes took {building:.1f} s\n")
    print_table(
        ["Scoring", "Nodes a second", "Cached, as a multiple"],
        [[name, f"{rate:,.1f}", f"{cached / rate:.2f}"] for name, rate in rates.items()],
    )


if __name__ == "__main__":
    main()
