"""One drill from start to end: set up, inject the faults under load, let it settle, and check."""

import random
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from tests.deployment import wait_for
from tests.drill.aim import PATIENCE_SECONDS, Missed
from tests.drill.checks import check_database
from tests.drill.clients import Clients
from tests.drill.cluster import Cluster, running_cluster
from tests.drill.faults import FAULTS, Violation
from tests.drill.ledger import LABELLED_NODES, Ledger
from tests.drill.receiver import receiving
from tests.drill.report import Report
from tests.toy import toy_upload

# The last is scored in shards, written in two transactions, and exported in several pieces.
_GRAPHS = ({"size": 90}, {"size": 150}, {"size": 5100, "pool_size": 576})
_MAX_MISSES = 50
_MAX_SECONDS_PER_FAULT = 20


def drill(folder: Path, faults: int, seed: int) -> Report:
    report, ledger, started = Report(), Ledger(), time.monotonic()
    with receiving(ledger) as receiver, running_cluster(folder) as cluster:
        sizes = _upload(cluster, receiver)
        with Clients(cluster, ledger, sizes).running(seed):
            stopped_by = _inject(cluster, schedule(faults, seed), random.Random(seed), report)
        # No last label or message gives it a push.
        with suppress(TimeoutError):
            wait_for(lambda: not _unsettled(cluster), PATIENCE_SECONDS)
        with cluster.connect() as connection:
            report.checks = {
                "each fault landed, and the service got over it": stopped_by,
                "no reply was a 500, or otherwise wrong": ledger.bad_replies + _crashes(cluster),
                "each export was whole and from one set": ledger.bad_exports,
                "the API shows no graph as busy or outdated": _unsettled(cluster),
                **check_database(connection, ledger, min_rounds=faults),
            }
        report.totals = _totals(cluster, ledger) | {"seconds": round(time.monotonic() - started)}
    return report


def schedule(faults: int, seed: int) -> list[str]:
    kinds = list(islice(cycle(FAULTS), faults))
    random.Random(seed).shuffle(kinds)
    return kinds


def _upload(cluster: Cluster, receiver: str) -> dict[str, int]:
    """Returns each graph's size, once it serves predictions."""
    api, sizes = cluster.apis[0], {}
    for options in _GRAPHS:
        # Without labels, so that no round can finish before the webhook is there.
        upload = toy_upload(labelled=LABELLED_NODES.start, rounds=1, **options)
        labelled = upload["nodes"][: LABELLED_NODES.start]
        labels = [{"node": node["id"], "label": node.pop("label")} for node in labelled]
        graph = api.call("POST", "/graphs", upload)["id"]
        api.call("POST", f"/graphs/{graph}/webhooks", {"url": receiver})
        api.call("POST", f"/graphs/{graph}/labels", {"labels": labels})
        sizes[graph] = options["size"]
    wait_for(lambda: not _unsettled(cluster, ["busy"]))
    if problems := _unsettled(cluster):
        raise RuntimeError(f"The service fails without any fault: {problems}")
    return sizes


def _inject(cluster: Cluster, kinds: list[str], rng: random.Random, report: Report) -> list[str]:
    """Returns why it stopped early, if it did."""
    deadline = time.monotonic() + PATIENCE_SECONDS + _MAX_SECONDS_PER_FAULT * len(kinds)
    for number, kind in enumerate(kinds, 1):
        started = time.monotonic()
        try:
            _land(cluster, kind, rng, report, deadline)
        except (Violation, TimeoutError) as error:
            return [f"Fault {number}, {kind}: {error}"]
        report.seconds[kind].append(seconds := time.monotonic() - started)
        print(f"{number:>4}/{len(kinds)}  {seconds:5.1f} s  {kind}", flush=True)
    return []


def _land(cluster: Cluster, kind: str, rng: random.Random, report: Report, deadline: float) -> None:
    for _ in range(_MAX_MISSES):
        if time.monotonic() > deadline:
            raise TimeoutError("The drill ran out of time.")
        with suppress(Missed):
            return FAULTS[kind](cluster, rng)
        report.misses[kind] += 1
    raise Violation(f"It missed {_MAX_MISSES} times.")


def _unsettled(cluster: Cluster, flags: Sequence[str] = ("busy", "outdated", "error")) -> list[str]:
    time.sleep(0.2)
    return [
        f"{graph['id']}: {flag} is {graph[flag]}"
        for graph in cluster.apis[0].call("GET", "/graphs")["items"]
        for flag in flags
        if graph[flag]
    ]


def _crashes(cluster: Cluster) -> list[str]:
    """Also those whose reply no client waited for."""
    return [str(line) for line in cluster.deployment.logged("Request") if line["status"] == 500]


def _totals(cluster: Cluster, ledger: Ledger) -> dict[str, int]:
    [jobs] = cluster.rows(
        """
        SELECT count(*) FILTER (WHERE kind = 'round' AND status = 'succeeded') AS succeeded,
            count(*) FILTER (WHERE kind = 'round' AND status = 'failed') AS failed,
            sum(crashes) AS lost_leases
        FROM jobs
        """
    )
    started = cluster.deployment.logged("Job started")
    return {
        "labels acknowledged": sum(map(len, ledger.labels.values())),
        "whole exports read": len(ledger.exports),
        "requests retried": len(ledger.retries),
        "rounds succeeded": jobs.succeeded,
        "rounds failed": jobs.failed,
        "leases lost": jobs.lost_leases,
        "shards taken by helpers": sum(line["kind"] == "shard" for line in started),
        "webhooks received": len(ledger.messages),
    }
