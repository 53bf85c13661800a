"""Each backbone's first round through the HTTP API, and requests about pairs. Linux only."""

import argparse
import random
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import psutil

from benchmarks.measure import peak_bytes, print_table, seconds
from sitgraph.app.demo.dataset import Dataset
from sitgraph.app.local_service import LocalService, local_service
from sitgraph_core.backbones.registry import BUILT_IN


def first_round(service: LocalService, graph: str, backbone: str) -> tuple[float, float]:
    """Seconds of aligning, and of all else. The cache starts empty, and no model is loaded."""
    aligning, start = 0.0, time.perf_counter()
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"backbone": backbone}})
    last = start
    for state in service.watch(graph):
        now = time.perf_counter()
        aligning += (now - last) * any(job["phase"] == "aligning" for job in state["jobs"])
        last = now
    return aligning, last - start - aligning


def requests(service: LocalService, graph: str, ids: list[str]) -> list[list[str]]:
    rng, path = random.Random(0), f"/graphs/{graph}/links"
    pairs = [
        dict(zip(("source", "target"), rng.sample(ids, 2), strict=True)) for _ in range(10_000)
    ]
    calls = {
        f"Pairs scored: {count:,}": partial(
            service.call, "POST", f"{path}/score", {"pairs": pairs[:count]}
        )
        for count in (1, 100, 10_000)
    }
    calls["A node's missing links"] = partial(
        service.client.get, f"{path}/missing", params={"node": ids[0]}
    )
    return [[name, f"{1000 * seconds(call, repeats=5):.0f}"] for name, call in calls.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with nodes.csv and edges.csv, fully labelled")
    parser.add_argument("--backbones", nargs="*", choices=BUILT_IN, default=BUILT_IN)
    parser.add_argument("--tasks", nargs="+", choices=("node", "link"), default=("node", "link"))
    arguments = parser.parse_args()
    data, rows = Dataset.read(arguments.folder), []

    with tempfile.TemporaryDirectory() as home:
        with local_service(Path(home)) as service:
            graphs = {}
            for task in ("node", "link"):
                upload = data.upload(data.sample(1, seed=0), {"task": task, "rounds": 0})
                graphs[task] = service.call("POST", "/graphs", upload)["id"]
                list(service.watch(graphs[task]))
            print_table(
                ["Request", "Milliseconds"], requests(service, graphs["link"], list(data.truth))
            )
        for task, backbone in product(arguments.tasks, arguments.backbones):
            # A new worker for each, so that its peak memory is that backbone's.
            with local_service(Path(home)) as service:
                times = first_round(service, graphs[task], backbone)
                memory = sum(map(peak_bytes, psutil.Process(service.process.pid).children()))
            rows.append([task, backbone, *(f"{each:.0f}" for each in times), f"{memory / 1e9:.1f}"])
    print_table(["Task", "Backbone", "Aligning, s", "The rest, s", "Peak memory, GB"], rows)


if __name__ == "__main__":
    main()
