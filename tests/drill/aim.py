"""Catching a process at a chosen point of its work, with signals and locks but no hooks.

Each context holds its catch there until it ends, and raises `Missed` if it caught none.
"""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import psutil

from sitgraph.app.local_service import LocalService
from tests.deployment import wait_for
from tests.drill.cluster import Cluster
from tests.drill.workers import Worker, frozen, ports_to

PATIENCE_SECONDS = 60
# What a round writes to as it publishes. It comes to the last one with all else done but COMMIT.
PUBLISHING_TABLES = ("predictions", "pseudo_labels", "deliveries")


class Missed(Exception):
    """The fault would not land, or did not land, where it claims to. It does not count."""


@dataclass(frozen=True)
class Catch:
    worker: Worker
    process: psutil.Process
    job: Any


def _fresh_round(cluster: Cluster, worker: Worker) -> Catch | None:
    """A round that has lost no lease yet, since one that loses three fails by design."""
    if not (in_hand := worker.in_hand()) or not (job := cluster.job(in_hand[0])):
        return None
    is_fresh = (job.kind, job.attempt, job.crashes) == ("round", in_hand[1], 0) and job.is_held
    return Catch(worker, process, job) if is_fresh and (process := worker.process) else None


@contextmanager
def mid_round(cluster: Cluster, rng: random.Random) -> Iterator[Catch]:
    """Freeze a worker that has claimed a round, has published nothing, and holds no lock."""
    wait_for(cluster.has_all_workers, PATIENCE_SECONDS)
    seen = wait_for(lambda: _fresh_round(cluster, rng.choice(cluster.trainers)), PATIENCE_SECONDS)
    # Mostly early, as a small round is soon over.
    time.sleep(0.4 * rng.random() ** 3)
    with frozen(seen.process):
        # First, since a statement that is under way may yet commit.
        if any(backend.state != "idle" for backend in backends(cluster, seen.worker)):
            raise Missed
        if not (catch := _fresh_round(cluster, seen.worker)) or catch.job.sets:
            raise Missed
        yield catch


@contextmanager
def mid_publish(cluster: Cluster, rng: random.Random) -> Iterator[Catch]:
    """Block a worker inside a transaction of its round's publishing, with its set begun."""
    wait_for(cluster.has_all_workers, PATIENCE_SECONDS)
    with _blocking(cluster, rng.choice(PUBLISHING_TABLES)) as ports:
        caught = (w for w in cluster.trainers if ports & {*w.ports_to(cluster.postgres.port)})
        catch = next(filter(None, (_fresh_round(cluster, worker) for worker in caught)), None)
        if not catch or not catch.job.sets:
            raise Missed
        yield catch


@contextmanager
def mid_request(cluster: Cluster) -> Iterator[LocalService]:
    """Block an API process that has written a request's labels and not yet committed them."""
    with _blocking(cluster, "receipts") as ports:
        server = cluster.postgres.port
        caught = [api for api in cluster.apis if ports & {*ports_to(api.process.pid, server)}]
        if not caught:
            raise Missed
        yield caught[0]


def backends(cluster: Cluster, worker: Worker) -> list[Any]:
    query = "SELECT * FROM pg_stat_activity WHERE client_port = ANY(%s)"
    return cluster.rows(query, worker.ports_to(cluster.postgres.port))


@contextmanager
def _blocking(cluster: Cluster, table: str) -> Iterator[set[int]]:
    """Keep writers from a table. Yields the ports of the first that wait there with a row lock."""
    query = """
        SELECT client_port FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation = %s::regclass AND NOT granted AND backend_xid IS NOT NULL
    """
    with closing(cluster.connect()) as connection:
        connection.execute(f"BEGIN; SET lock_timeout = '{PATIENCE_SECONDS}s'".encode())
        connection.execute(f"LOCK {table} IN SHARE MODE".encode())
        yield {port for [port] in wait_for(lambda: cluster.rows(query, table), PATIENCE_SECONDS)}
