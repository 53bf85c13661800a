"""From an upload to the last round's predictions, through the API of a cold service."""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import peers
from benchmarks.generated import Shape
from benchmarks.speed import runs, serving
from benchmarks.speed.core import stock_vectors
from benchmarks.speed.figures import Figure, gigabytes
from benchmarks.tasks import Task

_PLAIN = Shape(nodes=10_000, edges=50_000, labels=400)
# For each, a tenth and the whole.
STRESSES = {
    "200 classes": (replace(_PLAIN, classes=20), replace(_PLAIN, classes=200)),
    "50,000 labels": (Shape(10_000, 50_000, 5000), Shape(100_000, 500_000, 50_000)),
    "a hub with 100,000 edges": (
        Shape(10_001, 10_000, 400, hub_edges=10_000),
        Shape(100_001, 100_000, 400, hub_edges=100_000),
    ),
    "texts of 100 KB": (Shape(2000, 10_000, 40, words=2000), Shape(2000, 10_000, 40, words=20_000)),
}


def against_setfit(task: Task, database: str) -> Iterator[Figure]:
    labels, start = task.random_labels(task.one_percent, 0), time.perf_counter()
    answers = peers.setfit(task, labels, 0)
    peer, theirs = time.perf_counter() - start, task.scores(answers, labels)["macro-F1"]
    with runs.of_task(task, labels, database) as run:
        own = task.scores(run.probabilities(task), labels)["macro-F1"]
        yield Figure(
            f"Upload to final predictions, {task.name}, {database}",
            f"SetFit: {peer:.0f} s, macro-F1 {theirs:.1f}",
            f"{run.seconds:.0f} s, {run.seconds / peer:.2f} of it; macro-F1 {own:.1f}. "
            f"The first predictions after {run.first_seconds:.0f} s",
            "0.5, and higher",
            run.seconds <= peer / 2 and own > theirs,
        )
        yield from serving.in_use(run, f"{task.name}, {database}")


def against_encoding(task: Task, database: str) -> Iterator[Figure]:
    (vectors, peer), labels = stock_vectors(task), task.random_labels(task.one_percent, 0)
    theirs = task.scores(peers.gcn(task, labels, 0, vectors), labels)["accuracy"]
    with runs.of_task(task, labels, database) as run:
        own = task.scores(run.probabilities(task), labels)["accuracy"]
        served = run.service.predictions(run.graph.id).values()
        scored = sum(row["sit_confidence"] is not None for row in served)
        yield Figure(
            f"Upload through {len(list(run.graph.rounds()))} rounds, {task.name}, {database}",
            f"sentence-transformers: {peer:.0f} s. PyG's GCN: accuracy {theirs:.1f}",
            f"{run.seconds:.0f} s, {run.seconds / peer:.2f} times; accuracy {own:.1f}; "
            f"{scored:,} nodes by the language model; {gigabytes(run.peak_bytes)}",
            "2 times; higher; 5,000; 4 GB",
            run.seconds <= 2 * peer and own > theirs and scored >= 5000 and run.peak_bytes <= 4e9,
        )
        yield from serving.in_use(run, f"{task.name}, {database}")


def at_scale(nodes: int, database: str) -> Iterator[Figure]:
    def shape(size: int) -> Shape:
        return Shape(nodes=size, edges=10 * size, labels=size // 100)

    def rounds(run: runs.Run) -> str:
        return f"{run.seconds:,.0f} s with {len(list(run.graph.rounds()))} rounds"

    name = f"{nodes:,} nodes, {database}"
    with runs.of_shape(shape(nodes // 10), database) as small:
        tenth = f"A tenth: {rounds(small)}, {gigabytes(small.peak_bytes)}"
    with runs.of_shape(shape(nodes), database) as run:
        ratio = run.seconds / small.seconds
        yield Figure(
            f"Upload to final predictions, {name}",
            tenth,
            f"{rounds(run)}, {ratio:.1f} times; {gigabytes(run.peak_bytes)}",
            "12 times; 12 GB",
            ratio <= 12 and run.peak_bytes <= 12e9,
        )
        yield from serving.exporting(run, name)
        yield from serving.in_use(run, name)


def growth(stress: str) -> Iterator[Figure]:
    costs = []
    for shape in STRESSES[stress]:
        # The usual pool's work, which is the same on any graph, would hide the rest.
        with runs.of_shape(shape, rounds=1, pool_size=256) as run:
            costs.append((run.seconds, run.peak_bytes))
    tenth, whole = (f"{seconds:.0f} s, {gigabytes(size)}" for seconds, size in costs)
    is_linear = all(large <= 10 * small for small, large in zip(*costs, strict=True))
    yield Figure(f"One round with {stress}", f"A tenth: {tenth}", whole, "10 times", is_linear)
