"""Twenty reviewers at once, and the wait from a label to a worker, embedded and under Celery."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import httpx

from benchmarks.measure import environment_of, parse_arguments, print_table
from sitgraph.app.local_service import LocalService
from tests.deployment import throwaway

REVIEWERS, SECONDS, WAKE_UPS = 20, 60, 10


@contextmanager
def service(settings: dict[str, str], with_servers: bool) -> Iterator[list[LocalService]]:
    """The API's processes: one on SQLite, or two on PostgreSQL with Redis and Celery."""
    with throwaway(settings, with_servers=with_servers) as started:
        if with_servers:
            started.worker()
        yield [started.serve() for _ in range(1 + with_servers)]


def wake_up_seconds(api: LocalService, graph: str, node: str, label: str) -> float:
    """From before the request is sent until the round that it causes is claimed."""
    sent = datetime.now(UTC)
    body = {"labels": [{"node": node, "label": label}]}
    path = f"/rounds/{api.call('POST', f'/graphs/{graph}/labels', body)['round']}"
    time.sleep(1)
    while not (started := api.call("GET", path)["started_at"]):
        time.sleep(0.1)
    api.client.post(f"{path}/cancel")
    list(api.watch(graph))
    time.sleep(3)
    return (datetime.fromisoformat(started) - sent).total_seconds()


def review(api: LocalService, graph: str, nodes: list[str], classes: list[str]) -> list[Any]:
    """Label `nodes` in turn with no pause, each pass with another class."""
    secret = api.call("POST", "/tokens", {"name": nodes[0], "role": "reviewer"})["secret"]
    headers, sent, end = (
        {"Authorization": f"Bearer {secret}"},
        list[Any](),
        time.monotonic() + SECONDS,
    )
    with httpx.Client(
        base_url=api.client.base_url, headers=headers, timeout=60, trust_env=False
    ) as client:
        while (start := time.monotonic()) < end:
            passes, at = divmod(len(sent), len(nodes))
            label = {"node": nodes[at], "label": classes[(at + passes) % len(classes)]}
            reply = client.post(f"/graphs/{graph}/labels", json={"labels": [label]})
            sent.append((label, reply.is_success, time.monotonic() - start))
    return sent


def reviewers_at_once(apis: list[LocalService], graph: str, truth: dict[str, str]) -> list[str]:
    nodes, classes, most = list(truth), sorted(set(truth.values())), Counter[str]()
    with ThreadPoolExecutor(REVIEWERS) as pool:
        reviewers = [
            pool.submit(review, apis[n % len(apis)], graph, nodes[n::REVIEWERS], classes)
            for n in range(REVIEWERS)
        ]
        while not all(reviewer.done() for reviewer in reviewers):
            jobs = apis[0].call("GET", f"/graphs/{graph}")["jobs"]
            most |= Counter(job["status"] for job in jobs if job["kind"] == "round")
            time.sleep(0.05)
    sent = [each for reviewer in reviewers for each in reviewer.result()]
    list(apis[0].watch(graph))
    served = apis[0].predictions(graph)
    latest = {label["node"]: ("expert", label["label"]) for label, accepted, _ in sent if accepted}
    lost = sum(
        (served[node]["source"], served[node]["label"]) != given for node, given in latest.items()
    )
    return [
        f"{len(sent):,}",
        str(sum(not accepted for _, accepted, _ in sent)),
        str(lost),
        f"{most['running']} and {most['queued']}",
        f"{statistics.quantiles([seconds for *_, seconds in sent], n=100)[98]:.2f} s",
    ]


def main() -> None:
    data, settings = parse_arguments(__doc__)
    rows = []
    for name, with_servers in (("SQLite, embedded", False), ("PostgreSQL, Celery", True)):
        with service(environment_of(settings), with_servers) as apis:
            upload = data.upload(data.sample(min_per_class=1, seed=0), {"rounds": 1})
            graph = apis[0].call("POST", "/graphs", upload)["id"]
            list(apis[0].watch(graph))
            labels = list(data.truth.items())[:WAKE_UPS]
            waits = [wake_up_seconds(apis[0], graph, *label) for label in labels]
            waited = f"{statistics.median(waits):.2f} s, {max(waits):.2f} s"
            rows.append([name, waited, *reviewers_at_once(apis, graph, data.truth)])
    header = ["", "Label to round start: median, worst", "Labels", "Errors", "Lost"]
    print_table([*header, "Most rounds running and waiting", "p99 reply"], rows)


if __name__ == "__main__":
    main()
