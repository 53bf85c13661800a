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
from sitgraph.app.storage.bulk import chunks
from sitgraph_core.text_encoder import TextEncoder

SINGLES, BATCHES, BATCH = 100, 3, 1000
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


def batch_rates(
    service: LocalService, graph: str, body: dict[str, Any], encoder: TextEncoder
) -> tuple[float, float]:
    """Posts a second, ours and the bare encoder's, one right after the other on an idle service."""
    list(service.watch(graph))
    texts = [node["text"] for node in body["nodes"]]
    encoding = seconds(lambda: encoder.encode(texts), repeats=2)
    return len(texts) / until_predicted(service, graph, body), len(texts) / encoding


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
    data, bodies = split(whole, 1 + BATCHES * BATCH + 2 * SINGLES)
    labelled = data.sample(min_per_class=1, seed=0)
    more = ({"node": node, "label": label} for node, label in data.truth.items())
    encoder, environment = TextEncoder(settings), environment_of(settings)
    with tempfile.TemporaryDirectory() as home, local_service(Path(home), environment) as service:
        graph = service.call("POST", "/graphs", data.upload(labelled, {"rounds": 1}))["id"]
        list(service.watch(graph))
        first = until_predicted(service, graph, bodies[0])
        batches, singles = chunks(bodies[1 : -2 * SINGLES], BATCH), bodies[-2 * SINGLES :]
        rates = [batch_rates(service, graph, joined(batch), encoder) for batch in batches]
        waits = {
            "During a round": during_rounds(service, graph, singles[:SINGLES], None),
            "With labels too": during_rounds(service, graph, singles[SINGLES:], more),
        }

    print(f"{data.name}: the first post, which loads the encoder, took {first:.2f} s")
    for ours, own in rates:
        print(f"A batch: {ours:.0f} a second, {ours / own:.0%} of the encoder's own {own:.0f}")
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
