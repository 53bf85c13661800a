"""The faults. Each confirms that it landed, and then waits until the service has got over it."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from sitgraph.app.jobs.broker import queue_name
from sitgraph.app.tables import Lane
from tests.deployment import wait_for
from tests.drill.aim import (
    PATIENCE_SECONDS,
    Catch,
    Missed,
    backends,
    mid_publish,
    mid_request,
    mid_round,
)
from tests.drill.cluster import Cluster
from tests.drill.workers import frozen

# For an idle worker to act on a message. Well within a lease.
_HEARING_SECONDS = 0.4


class Violation(Exception):
    pass


def _expect[T](what: str, probe: Callable[[], T]) -> T:
    try:
        return wait_for(probe, PATIENCE_SECONDS)
    except TimeoutError:
        raise Violation(f"Waited {PATIENCE_SECONDS} s in vain for {what}.") from None


def _ended(cluster: Cluster, job: Any) -> Any:
    _expect(f"job {job.key} to end", lambda: cluster.job(job.key).finished_at)
    return cluster.job(job.key)


def _taken_over(cluster: Cluster, catch: Catch) -> None:
    def has_moved_on() -> bool:
        job = cluster.job(catch.job.key)
        return job.attempt > catch.job.attempt or job.finished_at is not None

    _expect(f"another worker to take job {catch.job.key}", has_moved_on)
    if cluster.job(catch.job.key).attempt == catch.job.attempt:
        raise Missed


def _both_lanes_work(cluster: Cluster) -> None:
    query = "SELECT DISTINCT kind FROM jobs WHERE key > %s AND status = 'succeeded'"
    [[latest]] = cluster.rows("SELECT max(key) FROM jobs")
    _expect(
        "a new round and a new queue",
        lambda: {"round", "queue"} <= {kind for [kind] in cluster.rows(query, latest)},
    )


@contextmanager
def _lull(cluster: Cluster) -> Iterator[None]:
    """Let the workers fall idle. A busy one goes from job to job, and needs no message."""
    cluster.lull = True
    try:
        query = "SELECT FROM jobs WHERE status IN ('queued', 'running')"
        _expect("all jobs to end", lambda: not cluster.rows(query))
        yield
    finally:
        cluster.lull = False


def _idle_workers_wake(cluster: Cluster) -> None:
    with _lull(cluster):
        # Each, since the other train worker would cover for one that has gone deaf.
        for worker in (*cluster.trainers, cluster.live):
            _expect("every worker to listen to Redis", partial(cluster.is_listening, worker))
        _both_lanes_work(cluster)


def _kill_worker(aim: Any, cluster: Cluster, rng: random.Random) -> None:
    with aim(cluster, rng) as catch:
        catch.process.kill()
    _taken_over(cluster, catch)
    _ended(cluster, catch.job)


def _terminate_worker(cluster: Cluster, rng: random.Random) -> None:
    with mid_round(cluster, rng) as catch:
        catch.process.terminate()
    _expect("the worker to exit", lambda: catch.worker.process != catch.process)
    _taken_over(cluster, catch)
    # It counts only if the job was handed back.
    if _ended(cluster, catch.job).crashes:
        raise Missed


def _freeze_worker(cluster: Cluster, rng: random.Random) -> None:
    with mid_round(cluster, rng) as catch:
        _stay_frozen(cluster, catch, rng)
    _wakes_to_no_effect(cluster, catch)


def _freeze_transaction(cluster: Cluster, rng: random.Random) -> None:
    with ExitStack() as stack:
        with mid_publish(cluster, rng) as catch:
            stack.enter_context(frozen(catch.process))
            writers = {each.pid for each in backends(cluster, catch.worker) if each.backend_xid}
        if not writers:
            raise Missed
        query = "SELECT FROM pg_stat_activity WHERE pid = ANY(%s)"
        _expect("the sweeper to end a frozen writer", lambda: not cluster.rows(query, [*writers]))
        _stay_frozen(cluster, catch, rng)
    _wakes_to_no_effect(cluster, catch)


def _stay_frozen(cluster: Cluster, catch: Catch, rng: random.Random) -> None:
    """It wakes either beside its successor, or with the round published already."""
    _taken_over(cluster, catch)
    if rng.random() < 0.5:
        _ended(cluster, catch.job)


def _wakes_to_no_effect(cluster: Cluster, catch: Catch) -> None:
    stale = catch.job.key, catch.job.attempt
    _expect("the thawed worker to give up its job", lambda: catch.worker.in_hand() != stale)
    _ended(cluster, catch.job)
    query = "SELECT FROM prediction_sets WHERE kept AND job_key = %s AND attempt = %s"
    if cluster.rows(query, *stale):
        raise Violation(f"A worker published job {catch.job.key} after it had lost its lease.")


def _kill_api(cluster: Cluster, _: random.Random) -> None:
    with mid_request(cluster) as api:
        api.process.kill()
        # A new list, as the clients are choosing from the old one.
        cluster.apis = [other for other in cluster.apis if other is not api]
        api.process.wait()
    cluster.apis = [*cluster.apis, cluster.deployment.serve()]


def _flush_redis(cluster: Cluster, _: random.Random) -> None:
    """It counts only if a message was lost."""
    queues = [queue_name(lane) for lane in Lane]
    with cluster.redis.client() as client:
        _expect("a message to wait in Redis", lambda: client.exists(*queues))
        lost, _ = client.pipeline().exists(*queues).flushall().execute()
    if not lost:
        raise Missed
    _idle_workers_wake(cluster)


def _restart_redis(cluster: Cluster, rng: random.Random) -> None:
    """It stays down until a worker has run out of jobs, and so cannot acknowledge its message."""
    with _lull(cluster):
        with mid_round(cluster, rng) as catch:
            cluster.redis.stop(signal.SIGKILL)
        _expect("the worker to run out of jobs", lambda: not catch.worker.in_hand())
        time.sleep(rng.uniform(0.5, 1.5))
        cluster.redis.start()
    _idle_workers_wake(cluster)


def _restart_postgres(how: signal.Signals, cluster: Cluster, rng: random.Random) -> None:
    def recoveries() -> int:
        return (cluster.postgres.folder / "log").read_text().count("automatic recovery")

    before = recoveries()
    with rng.choice([mid_round, mid_publish])(cluster, rng) as catch:
        cluster.postgres.stop(how)
    time.sleep(rng.uniform(0, 2))
    cluster.start_postgres()
    _ended(cluster, catch.job)
    _both_lanes_work(cluster)
    if recoveries() - before != (how == signal.SIGQUIT):
        raise Missed


def _repeat_running_job(cluster: Cluster, rng: random.Random) -> None:
    with _lull(cluster), mid_round(cluster, rng) as catch:
        # Twice, as the frozen worker may have asked for one message already.
        _ring(cluster, times=2)
        time.sleep(_HEARING_SECONDS)
        job = cluster.job(catch.job.key)
        was_heard_in_time = job.is_held and not job.crashes and not cluster.broker.unheard("train")
    _was_not_repeated(cluster, catch.job)
    if not was_heard_in_time:
        raise Missed


def _repeat_finished_job(cluster: Cluster, _: random.Random) -> None:
    query = "SELECT * FROM jobs WHERE kind = 'round' ORDER BY key DESC LIMIT 1"
    with _lull(cluster):
        if (job := cluster.rows(query)[0]).status != "succeeded":
            raise Missed
        _ring(cluster, times=1)
        _expect("a worker to take the message", lambda: not cluster.broker.unheard("train"))
        time.sleep(_HEARING_SECONDS)
    _was_not_repeated(cluster, job)


def _ring(cluster: Cluster, times: int) -> None:
    for _ in range(times):
        cluster.broker.ring("train")


def _was_not_repeated(cluster: Cluster, before: Any) -> None:
    after = _ended(cluster, before)
    if after.attempt - before.attempt > after.crashes - before.crashes:
        raise Violation(f"Job {after.key} was started again, though it had lost no lease.")


FAULTS: dict[str, Callable[[Cluster, random.Random], None]] = {
    "kill a worker in mid-round": partial(_kill_worker, mid_round),
    "kill a worker in mid-publish": partial(_kill_worker, mid_publish),
    "SIGTERM a worker in mid-round": _terminate_worker,
    "freeze a worker past its lease": _freeze_worker,
    "freeze a worker in mid-transaction": _freeze_transaction,
    "kill an API in mid-request": _kill_api,
    "flush Redis with messages waiting": _flush_redis,
    "kill Redis under a round": _restart_redis,
    "restart PostgreSQL under a round": partial(_restart_postgres, signal.SIGINT),
    "crash PostgreSQL under a round": partial(_restart_postgres, signal.SIGQUIT),
    "deliver a running job again": _repeat_running_job,
    "deliver a finished job again": _repeat_finished_job,
}
