"""From upload to predictions through the HTTP API, against stock text encoding. Linux only."""

import re
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.measure import environment_of, parse_arguments, print_table, stock_encoding_seconds
from sitgraph.app.local_service import LocalService, local_service

NEW_LABELS = 10
QUEUE_BATCHES = 8


def peak_bytes(process: psutil.Process) -> int:
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(kilobytes) * 1024


def queue_wait(service: LocalService, graph: str, truth: dict[str, str]) -> float:
    """The median time from sending five labels to a fresh queue. The first five start a round."""
    path, waits = f"/graphs/{graph}/queue?limit=5", []
    for _ in range(1 + QUEUE_BATCHES):
        nodes = [item["node"] for item in service.call("GET", path)["items"]]
        labels = [{"node": node, "label": truth[node]} for node in nodes]
        start = time.perf_counter()
        service.call("POST", f"/graphs/{graph}/labels", {"labels": labels})
        while service.call("GET", path)["stale"]:
            time.sleep(0.02)
        waits.append(time.perf_counter() - start)
        time.sleep(0.5)
    return statistics.median(waits[1:])


def main() -> None:
    data, settings = parse_arguments(__doc__)
    encoding = stock_encoding_seconds(data, settings)
    environment = environment_of(settings)
    truth, labelled = data.truth, data.sample(min_per_class=1, seed=0)
    times = {"Stock encoding": encoding}

    with tempfile.TemporaryDirectory() as home, local_service(Path(home), environment) as service:
        # The clock starts as soon as the API answers, so it includes the worker's start.
        start = time.perf_counter()
        graph = service.call("POST", "/graphs", data.upload(labelled, {}))["id"]
        for state in service.watch(graph):
            if state["counts"]["predictions"]:
                times.setdefault("Upload to first predictions", time.perf_counter() - start)
        times["Upload through the rounds"] = time.perf_counter() - start

        more = [node for node in truth if node not in labelled][:NEW_LABELS]
        labels = [{"node": node, "label": truth[node]} for node in more]
        start = time.perf_counter()
        service.call("POST", f"/graphs/{graph}/labels", {"labels": labels})
        list(service.watch(graph))
        times["A round after new labels"] = time.perf_counter() - start
        times["A fresh queue, during a round"] = queue_wait(service, graph, truth)

        scored = sum(
            row["sit_confidence"] is not None for row in service.predictions(graph).values()
        )
        memory = sum(map(peak_bytes, psutil.Process(service.process.pid).children()))

    print(f"{data.name}: the language model scored {scored} of {len(data.nodes)} nodes")
    print(f"Peak memory of the worker, both lanes added: {memory / 1e9:.2f} GB\n")
    print_table(
        ["Measure", "Seconds", "Of encoding time"],
        [[name, f"{taken:.2f}", f"{taken / encoding:.2f}"] for name, taken in times.items()],
    )


if __name__ == "__main__":
    main()
