"""Encoding and bulk scoring through the API, by two one-thread Celery workers against one."""

import time
from typing import Any

from benchmarks.measure import environment_of, parse_arguments, print_table
from sitgraph.app.demo.dataset import Dataset
from tests.deployment import throwaway, wait_for

POOL_SIZE = 40_000
PHASES = ("encoding", "scoring")


def run(
    data: Dataset, settings: dict[str, str], workers: int
) -> tuple[dict[str, float], dict[str, dict[str, Any]]]:
    """The seconds in each phase, which include a helper's cold start, and the predictions."""
    with throwaway(settings) as started:
        api = started.serve()
        for _ in range(workers):
            started.worker("--lanes=train", "--threads=1")
        wait_for(lambda: api.client.get("/readyz").json()["workers"]["train"] == workers)
        config = {"rounds": 1, "pool_size": POOL_SIZE, "promote": "always"}
        created = api.call("POST", "/graphs", data.upload(data.sample(1, seed=0), config))
        path = f"/graphs/{created['id']}"
        seconds, last = dict.fromkeys(PHASES, 0.0), time.monotonic()
        # There is no live lane, so the queue's job stays.
        while jobs := [job for job in api.call("GET", path)["jobs"] if job["kind"] != "queue"]:
            time.sleep(0.5)
            step, last = time.monotonic() - last, time.monotonic()
            if jobs[0]["phase"] in seconds:
                seconds[jobs[0]["phase"]] += step
        assert api.call("GET", path)["served_round"] == created["round"]
        return seconds, api.predictions(created["id"])


def main() -> None:
    data, settings = parse_arguments(__doc__)
    (one, alone), (two, shared) = (run(data, environment_of(settings), count) for count in (1, 2))
    scored = sum(row["sit_confidence"] is not None for row in shared.values())
    print(f"{data.name}: {len(data.nodes):,} texts encoded, {scored:,} nodes scored\n")
    print_table(
        ["Phase", "One worker", "Two", "Times as fast"],
        [[at, f"{one[at]:.0f} s", f"{two[at]:.0f} s", f"{one[at] / two[at]:.2f}"] for at in PHASES],
    )
    differing = sum(alone[node]["label"] != row["label"] for node, row in shared.items())
    gap = max(abs(alone[node]["confidence"] - row["confidence"]) for node, row in shared.items())
    print(f"\n{differing} labels differ, and confidences by at most {gap:.2g}")


if __name__ == "__main__":
    main()
