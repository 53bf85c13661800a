"""New posts through the API: one at a time during a round, and a batch beside the bare encoder."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.measure import environment_of, parse_arguments, print_table, seconds
from sitgraph.app.demo.dataset import Dataset
from sitgraph.app.local_service import LocalService, local_service
from sitgraph_core.text_encoder import TextEncoder

SINGLES, BATCH = 100, 1000
_POLL_SECONDS, _PAUSE_SECONDS = 0.01, 0.1


def split(data: Dataset, late: int) -> tuple[Dataset, list[dict[str, Any]]]:
    """The graph without its last nodes, and a body for each with its edges to earlier ones."""
    nodes = sorted(data.nodes, key=lambda node: node.get("created_at", ""))
    early, positions = len(nodes) - late, {node["id"]: at for at, node in enumerate(nodes)}
    edges: list[list[dict[str, str]]] = [[] for _ in nodes]
    for edge in data.edges:
        ends = {end: edge[end] for end in ("source", "target")}
        edges[max(map(positions.__getitem__, ends.values()))].append(ends)
    bodies = [
        {"nodes": [{"id": node["id"], "text": node["text"]}], "edges": own}
        for node, own in zip(nodes[early:], edges[early:], strict=True)
    ]
    before = [edge for own in edges[:early] for edge in own]
    return replace(data, nodes=nodes[:early], edges=before), bodies


def joined(bodies: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: [item for body in bodies for item in body[name]] for name in ("nodes", "edges")}


def until_predicted(service: LocalService, graph: str, body: dict[str, Any]) -> float:
    """From before the request until its last node's prediction has been read."""
    start, last = time.perf_counter(), {"id": body["nodes"][-1]["id"]}
    service.call("POST", f"/graphs/{graph}/nodes", body)
    while not service.client.get(f"/graphs/{graph}/predictions", params=last).json()["items"]:
        time.sleep(_POLL_SECONDS * (1 + len(body["nodes"]) // 100))
    return time.perf_counter() - start


def during_rounds(
    service: LocalService, graph: str, bodies: list[dict[str, Any]], labels: Iterator[Any] | None
) -> list[float]:
    """A round is kept running. With `labels`, one also comes before every tenth post."""
    waits = []
    for number, body in enumerate(bodies):
        if labels and number % 10 == 0:
            service.call("POST", f"/graphs/{graph}/labels", {"labels": [next(labels)]})
        while not any(
            (job["kind"], job["status"]) == ("round", "running")
            for job in service.call("GET", f"/graphs/{graph}")["jobs"]
        ):
            service.call("POST", f"/graphs/{graph}/rounds")
            time.sleep(_PAUSE_SECONDS)
        waits.append(until_predicted(service, graph, body))
        time.sleep(_PAUSE_SECONDS)
    return waits


def main() -> None:
    whole, settings = parse_arguments(__doc__)
    data, bodies = split(whole, 2 * SINGLES + BATCH)
    labelled = data.sample(min_per_class=1, seed=0)
    more = ({"node": node, "label": label} for node, label in data.truth.items())
    batch, encoder = joined(bodies[1 : 1 + BATCH]), TextEncoder(settings)
    texts = [node["text"] for node in batch["nodes"]]
    encoding = seconds(lambda: encoder.encode(texts), repeats=2)

    environment = environment_of(settings)
    with tempfile.TemporaryDirectory() as home, local_service(Path(home), environment) as service:
        graph = service.call("POST", "/graphs", data.upload(labelled, {"rounds": 1}))["id"]
        list(service.watch(graph))
        first = until_predicted(service, graph, bodies[0])
        batched = until_predicted(service, graph, batch)
        list(service.watch(graph))
        singles = bodies[1 + BATCH :]
        waits = {
            "During a round": during_rounds(service, graph, singles[:SINGLES], None),
            "With labels too": during_rounds(service, graph, singles[SINGLES:], more),
        }

    print(f"{data.name}: the first post, which loads the encoder, took {first:.2f} s")
    print(
        f"A batch of {BATCH}: {BATCH / batched:.0f} a second, {encoding / batched:.0%} of the "
        f"encoder's own {BATCH / encoding:.0f}\n"
    )
    rows = [
        [
            name,
            *(f"{statistics.quantiles(each, n=20)[at]:.2f}" for at in (9, 18)),
            f"{max(each):.2f}",
        ]
        for name, each in waits.items()
    ]
    print_table(["Seconds to a prediction", "Median", "p95", "Worst"], rows)


if __name__ == "__main__":
    main()
