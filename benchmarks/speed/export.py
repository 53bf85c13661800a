"""Exporting a graph's predictions over HTTP, beside the database's own dump of the same rows."""

import statistics
import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection

import psutil
from sqlalchemy import make_url

from benchmarks.measure import seconds
from sitgraph.app.graphs.service import question_of
from sitgraph.app.local_service import LocalService
from sitgraph.app.predictions.schemas import PredictionFilter
from sitgraph.app.predictions.service import matching
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Node

FORMATS = ("csv", "jsonl", "parquet")
TURNS = 3
_PIECE_BYTES = 2**20


@dataclass(frozen=True)
class ExportFigures:
    dump_seconds: float
    seconds: dict[str, float]
    memory_growth_bytes: int


def measure(service: LocalService, database_url: str, graph_id: str) -> ExportFigures:
    """The medians of alternating turns. Needs the program `sqlite3` or `psql`."""
    path, api = f"/graphs/{graph_id}/predictions", psutil.Process(service.process.pid)
    # The first export loads libraries, whatever its size.
    for format in FORMATS:
        service.client.get(path, params={"format": format, "source": "expert"}).raise_for_status()
    memory = [api.memory_info().rss]

    def export(format: str) -> None:
        address = service.client.base_url
        with closing(HTTPConnection(address.host, address.port)) as connection:
            token = {"Authorization": f"Bearer {service.token}"}
            connection.request("GET", f"{path}?format={format}", headers=token)
            if (reply := connection.getresponse()).status != 200:
                raise RuntimeError(f"The export failed: {reply.read()!r}")
            while reply.read(_PIECE_BYTES):
                memory.append(api.memory_info().rss)

    command = _dump_command(database_url, graph_id)
    dump = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
    works: list[Callable[[], object]] = [dump, *(partial(export, format) for format in FORMATS)]
    turns = [list(map(seconds, works)) for _ in range(TURNS)]
    dumped, *exported = map(statistics.median, zip(*turns, strict=True))
    return ExportFigures(dumped, dict(zip(FORMATS, exported, strict=True)), max(memory) - memory[0])


def _dump_command(database_url: str, graph_id: str) -> list[str]:
    """It leaves the probabilities packed, where an export writes out each one."""
    database = Database(Settings(database_url=database_url))
    with closing(database), database.read() as session:
        query = matching(session, question_of(session, graph_id), PredictionFilter())
        literally = {"literal_binds": True}
        sql = query.order_by(Node.number).compile(session.get_bind(), compile_kwargs=literally)
    if (url := make_url(database_url)).drivername == "sqlite":
        return ["sqlite3", "-csv", str(url.database), str(sql)]
    address = url.set(drivername="postgresql").render_as_string(hide_password=False)
    return ["psql", "-X", address, "-c", f"COPY ({sql}) TO STDOUT WITH CSV"]
