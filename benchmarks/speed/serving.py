"""What a finished graph costs to use: reads, everyday requests, a fresh queue and exports."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import seconds
from benchmarks.speed import export, reads
from benchmarks.speed.figures import Figure
from benchmarks.speed.runs import Run

_READ_SECONDS, _QUEUE_BATCHES = 3, 5
_EVERYDAY = {
    "state": "",
    "classes": "/classes",
    "queue": "/queue",
    "suspect labels": "/suspect-labels",
    "a page of predictions": "/predictions?text=true",
    "the surest predictions": "/predictions?order=most_confident",
    "a search without a match": "/predictions?search=no+such+words",
    "neighbours": "/neighbours?node={node}",
    "the feed": "/feed",
    "reviewers": "/reviewers",
}


def _some_ids(run: Run) -> list[str]:
    """From all over the graph."""
    size, path = run.graph.state()["counts"]["nodes"], f"/graphs/{run.graph.id}/nodes?limit=20"
    pages = (run.service.call("GET", f"{path}&cursor={at}") for at in range(0, size, size // 100))
    return [node["id"] for page in pages for node in page["items"]]


def in_use(run: Run, name: str) -> Iterator[Figure]:
    """It ends with new labels, so whatever needs the graph as it is comes first."""
    ids = _some_ids(run)
    found = reads.measure(run.service, run.database_url, run.graph.id, ids, _READ_SECONDS)
    yield Figure(
        f"Reading a prediction, {name}",
        f"FastAPI and the ORM: {found.peer_per_second:,.0f} a second",
        f"{found.per_second:,.0f} a second, {found.per_second / found.peer_per_second:.1f} times",
        "2 times",
        found.per_second >= 2 * found.peer_per_second,
    )
    yield _everyday(run, name, ids[0])
    wait = _queue_seconds(run)
    yield Figure(f"Five labels to a fresh queue, {name}", "", f"{wait:.1f} s", "3 s", wait <= 3)
    run.graph.start_rounds(10)
    p99 = 1000 * reads.p99_seconds(run.service, ids, _READ_SECONDS)
    assert run.graph.state()["busy"]
    yield Figure(f"Reading during a round, {name}", "", f"p99 {p99:.0f} ms", "50 ms", p99 < 50)


def _everyday(run: Run, name: str, node: str) -> Figure:
    path, service = f"/graphs/{run.graph.id}", run.service
    times = {
        what: seconds(partial(service.call, "GET", path + route.format(node=node)), repeats=3)
        for what, route in _EVERYDAY.items()
    }
    command = [sys.executable, "-m", "sitgraph.app.cli", "explain", run.graph.id, node]
    address = {"SITGRAPH_URL": str(service.client.base_url), "SITGRAPH_TOKEN": service.token}
    by_command = partial(subprocess.check_output, command, env=os.environ | address)
    slowest = sorted(times, key=times.__getitem__, reverse=True)[:2]
    return Figure(
        f"The slowest of {len(times)} everyday requests, {name}",
        "",
        ", ".join(f"{what} {1000 * times[what]:,.0f} ms" for what in slowest)
        + f". An explanation: {1000 * seconds(lambda: run.graph.explain(node), 3):.0f} ms by "
        f"the client, {1000 * seconds(by_command, 3):.0f} ms by the command line",
    )


def _queue_seconds(run: Run) -> float:
    """The median. The first batch starts a round, which the others then run beside."""
    graph, waits = run.graph, []
    classes = graph.state()["classes"]
    for _ in range(1 + _QUEUE_BATCHES):
        nodes = [item["node"] for item in graph.queue(5)["items"]]
        start = time.perf_counter()
        graph.label({node: classes[at % len(classes)] for at, node in enumerate(nodes)})
        while graph.queue(1)["stale"]:
            time.sleep(0.02)
        waits.append(time.perf_counter() - start)
    return statistics.median(waits[1:])


def exporting(run: Run, name: str) -> Iterator[Figure]:
    found = export.measure(run.service, run.database_url, run.graph.id)
    ratio = max(found.seconds.values()) / found.dump_seconds
    others = ", ".join(f"{format} {taken:.1f} s" for format, taken in found.seconds.items())
    yield Figure(
        f"Exporting all predictions, {name}",
        f"The database's CSV: {found.dump_seconds:.1f} s",
        f"{others}; at most {ratio:.1f} times as long, "
        f"in {found.memory_growth_bytes / 1e6:.0f} MB more",
        "3 times",
        ratio <= 3,
    )
