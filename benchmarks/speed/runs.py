"""A cold service on either database, and the time and memory that one upload costs it."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

from benchmarks.generated import Shape
from benchmarks.tasks import Task, models
from sitgraph.app.local_service import LocalService, local_service
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.schema import migrate
from sitgraph_client import Graph
from sitgraph_core.graph import Labels
from tests.servers import Postgres


@dataclass(frozen=True)
class Run:
    """The clock starts when the API answers, so it includes starting the worker and its models."""

    service: LocalService
    database_url: str
    graph: Graph
    first_seconds: float
    seconds: float
    peak_bytes: int

    def probabilities(self, task: Task) -> torch.Tensor:
        served = self.service.predictions(self.graph.id)
        rows = (served[row["id"]]["probabilities"] for row in task.rows)
        return torch.tensor([[row[name] for name in task.classes] for row in rows])


@contextmanager
def of_task(task: Task, labels: Labels, database: str = "SQLite") -> Iterator[Run]:
    ids, known = [row["id"] for row in task.rows], set(labels.subjects.tolist())
    nodes = [
        {"id": row["id"], "text": row["text"], "label": row["label"] if node in known else None}
        for node, row in enumerate(task.rows)
    ]
    edges = [{"source": ids[a], "target": ids[b]} for a, b in task.edge_index.T.tolist()]
    body = {"name": task.name, "classes": task.classes, "nodes": nodes, "edges": edges}
    with _place(database) as (home, url), _uploaded(home, url, json=body) as run:
        yield run


@contextmanager
def of_shape(shape: Shape, database: str = "SQLite", **config: Any) -> Iterator[Run]:
    """Its text vectors are supplied."""
    with _place(database) as (home, url), ExitStack() as stack:
        shape.write(home)
        encoder = models().text_encoder
        with closing(Database(Settings(database_url=url))) as opened:
            migrate(opened)
            shape.supply_vectors(home, opened, encoder.identity, encoder.encode([""]).shape[1])
        files = {
            name: stack.enter_context((home / f"{name}.csv").open("rb"))
            for name in ("nodes", "edges")
        }
        fields = {"name": "generated", "config": json.dumps(config)}
        yield stack.enter_context(_uploaded(home, url, files=files, data=fields))


@contextmanager
def _place(database: str) -> Iterator[tuple[Path, str]]:
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        if database == "SQLite":
            yield Path(home), f"sqlite:///{home}/sitgraph.db"
        else:
            yield Path(home), stack.enter_context(Postgres()).create_database()


@contextmanager
def _uploaded(home: Path, url: str, **request: Any) -> Iterator[Run]:
    with local_service(home, {"SITGRAPH_DATABASE_URL": url}) as service:
        api, start, first, peak = psutil.Process(service.process.pid), time.perf_counter(), 0.0, 0
        reply = service.client.post("/graphs", **request).raise_for_status()
        graph = service.api.graph(reply.json()["id"])
        for state in graph.watch(poll_seconds=0.25):
            peak = max(peak, sum(each.memory_info().rss for each in [api, *api.children()]))
            if state["counts"]["predictions"] and not first:
                first = time.perf_counter() - start
        yield Run(service, url, graph, first, time.perf_counter() - start, peak)
