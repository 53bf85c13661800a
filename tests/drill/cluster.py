"""The deployment that the drill breaks, and the drill's own view of it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg
import transformers
from psycopg.rows import namedtuple_row

from sitgraph.app.jobs.broker import Broker
from tests.deployment import deployment
from tests.drill.workers import Worker
from tests.servers import Postgres, Redis
from tests.toy import save_language_model, save_model

LEASE_SECONDS = 2
_SETTINGS = {
    "SITGRAPH_DEVICE": "cpu",
    "SITGRAPH_PRECISION": "float32",
    "SITGRAPH_THREADS": "1",
    "SITGRAPH_LEASE_SECONDS": str(LEASE_SECONDS),
    "SITGRAPH_SHARD_SIZE": "32",
    # Retention would delete the evidence of a round that was published twice or in part.
    "SITGRAPH_KEPT_ROUNDS": "10000",
    "SITGRAPH_WEBHOOK_NETWORKS": "127.0.0.1",
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class Cluster:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.postgres, self.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        self.url = self.postgres.create_database()
        self.broker = stack.enter_context(closing(Broker(self.redis.url)))
        # While it is set, labellers wait for the results of earlier labels.
        self.lull = False
        self._connection = self.connect()
        stack.callback(lambda: self._connection.close())

        transformers.logging.disable_progress_bar()
        settings = _SETTINGS | {
            "SITGRAPH_DATABASE_URL": self.url,
            "SITGRAPH_BROKER_URL": self.redis.url,
            "SITGRAPH_LANGUAGE_MODEL": save_language_model(folder / "language-model"),
            "SITGRAPH_TEXT_ENCODER": save_model(folder / "text-encoder", "bert"),
        }
        self.deployment = stack.enter_context(deployment(folder / "processes", settings))
        self.trainers = [Worker(self.deployment, "train") for _ in range(2)]
        self.live = Worker(self.deployment, "live")
        self.apis = [self.deployment.serve() for _ in range(2)]

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=True, row_factory=namedtuple_row)

    def start_postgres(self) -> None:
        self.postgres.start()
        self._connection.close()
        self._connection = self.connect()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._connection.execute(query.encode(), parameters or None).fetchall()

    def job(self, key: int) -> Any:
        """With `sets`, the number of prediction sets that its present attempt has begun."""
        query = """
            SELECT j.*, lease_expires_at > now() AT TIME ZONE 'UTC' AS is_held,
                (SELECT count(*) FROM prediction_sets s
                 WHERE (s.job_key, s.attempt) = (j.key, j.attempt)) AS sets
            FROM jobs j WHERE key = %s
        """
        return next(iter(self.rows(query, key)), None)

    def has_all_workers(self) -> bool:
        """A lane that is still importing has not yet connected to Redis."""
        return all(worker.ports_to(self.redis.port) for worker in (*self.trainers, self.live))

    def is_listening(self, worker: Worker) -> bool:
        with self.redis.client() as client:
            waiting = [each["addr"] for each in client.client_list() if each["cmd"] == "brpop"]
        return any(f"127.0.0.1:{port}" in waiting for port in worker.ports_to(self.redis.port))


@contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    with ExitStack() as stack:
        yield Cluster(folder, stack)
