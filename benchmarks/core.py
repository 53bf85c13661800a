"""The core's stages without the service, for comparing devices and models."""

import time

import torch

from benchmarks.measure import parse_arguments, print_table, stock_encoding
from benchmarks.ours import views_and_heads
from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.config import Config
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.models import Models
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import Checkpoint, run_round
from sitgraph_core.tasks import NodeTask


def main() -> None:
    data, settings = parse_arguments(__doc__)
    truth, texts = data.truth, [node["text"] for node in data.nodes]
    classes = sorted(set(truth.values()))
    numbers = {node["id"]: number for number, node in enumerate(data.nodes)}
    edges = torch.tensor(
        [[numbers[edge[end]] for edge in data.edges] for end in ("source", "target")]
    )
    labels = Labels.of(
        {numbers[node]: classes.index(truth[node]) for node in data.sample(1, seed=0)}
    )

    models = Models(settings)
    model = models.language_model
    models.text_encoder.encode(texts[:32])
    times = {"Stock encoding": stock_encoding(texts, settings)[1]}
    marks = [time.perf_counter()]

    def lap(stage: str) -> None:
        marks.append(time.perf_counter())
        times[stage] = marks[-1] - marks[-2]

    vectors = models.text_encoder.encode(texts)
    lap("Text vectors")
    graph = Graph(texts, vectors, edges.long())
    views, heads = views_and_heads(graph, classes, models)
    lap("Views")
    task = NodeTask(graph, QuickModel(views, labels, heads), classes)
    lap("Quick model")
    checkpoint = Checkpoint.initial()
    for number in range(1, Config().rounds + 1):
        backbone = build(Setup(task, Config(), models, round_number=number))
        checkpoint = run_round(backbone, checkpoint).checkpoint
        lap(f"Round {number}")

    print(f"{data.name}, {model.identity} on {model.hardware}")
    print(f"It answers for {len(backbone.pool)} nodes")
    if torch.cuda.is_available():
        print(f"Peak GPU memory: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
    print_table(["Stage", "Seconds"], [[name, f"{taken:.2f}"] for name, taken in times.items()])


if __name__ == "__main__":
    main()
