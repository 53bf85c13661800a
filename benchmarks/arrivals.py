"""Accuracy through the API: on late nodes against the same ones present from the start, and from
engagements.csv against edges.csv."""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from sklearn.metrics import accuracy_score, f1_score

from benchmarks.measure import print_table
from benchmarks.stream import joined, split
from sitgraph.app.demo.dataset import Dataset, read_rows
from sitgraph.app.local_service import LocalService, local_service

LATE_SHARE = 0.2


def predicted(service: LocalService, upload: dict[str, Any], later: Any = None) -> dict[str, Any]:
    graph = service.call("POST", "/graphs", upload)["id"]
    list(service.watch(graph))
    if later:
        service.call("POST", f"/graphs/{graph}/nodes", later)
        list(service.watch(graph))
    return service.predictions(graph)


def scores(data: Dataset, served: dict[str, Any], nodes: list[str]) -> list[float]:
    truth = data.truth
    pairs = [truth[node] for node in nodes], [served[node]["label"] for node in nodes]
    return [100 * accuracy_score(*pairs), 100 * f1_score(*pairs, average="macro")]


def late_against_present(
    service: LocalService, folder: Path, config: dict[str, int]
) -> dict[str, list[float]]:
    """Both get the same labels, all on early nodes, and are tested on the late ones."""
    whole = Dataset.read(folder)
    early, bodies = split(whole, round(LATE_SHARE * len(whole.nodes)))
    labelled, later = early.sample(min_per_class=1, seed=config["seed"]), joined(bodies)
    served = {
        "Present in training": predicted(service, whole.upload(labelled, config)),
        "Arriving after it": predicted(service, early.upload(labelled, config), later),
    }
    tested = [node["id"] for node in later["nodes"]]
    return {name: scores(whole, each, tested) for name, each in served.items()}


def engagements_against_edges(
    service: LocalService, folder: Path, config: dict[str, int]
) -> dict[str, list[float]]:
    data = Dataset.read(folder)
    labelled = data.sample(min_per_class=1, seed=config["seed"])
    upload, rows = (
        data.upload(labelled, config),
        read_rows(folder / "engagements.csv", "user", "post"),
    )
    engagements = [{"user": row["user"], "node": row["post"]} for row in rows]
    served = {
        "edges.csv": predicted(service, upload),
        "engagements.csv": predicted(service, upload | {"edges": [], "engagements": engagements}),
    }
    tested = sorted(data.truth.keys() - set(labelled))
    return {name: scores(data, each, tested) for name, each in served.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engagements", action="store_true")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    compare = engagements_against_edges if chosen.engagements else late_against_present
    runs = []
    with tempfile.TemporaryDirectory() as home, local_service(Path(home)) as service:
        for seed in range(chosen.seeds):
            runs.append(compare(service, chosen.folder, {"rounds": chosen.rounds, "seed": seed}))
            print(seed, runs[-1], flush=True)
    rows = [
        [name, *(f"{statistics.mean(run[name][at] for run in runs):.1f}" for at in (0, 1))]
        for name in runs[0]
    ]
    print_table([chosen.folder.name, "Accuracy", "Macro-F1"], rows)


if __name__ == "__main__":
    main()
