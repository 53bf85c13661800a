"""Loading a large graph through the API, against the database's own bulk load. Linux only."""

import argparse
import csv
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
import psycopg
from sqlalchemy import insert

from benchmarks.measure import peak_bytes, print_table
from sitgraph.app.local_service import local_service
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.schema import migrate
from sitgraph.app.tables import Graph, text_hash
from tests.deployment import wait_for
from tests.servers import Postgres

EDGES_PER_NODE, WORDS_PER_TEXT, LABELLED_ONE_IN = 5, 20, 100
FIRST_ID = 552784600502915072
COLUMNS = {
    "nodes": ("graph_key", "number", "id", "text_hash", "text"),
    "edges": ("graph_key", "number", "source", "target", "weight"),
}


def write_files(folder: Path, count: int) -> None:
    """The files as a user has them, and the same as finished rows for the database's own load."""
    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(10_000)]
    with ExitStack() as stack:
        nodes, edges, node_rows, edge_rows = (
            csv.writer(stack.enter_context((folder / name).open("w", newline="")))
            for name in ("nodes.csv", "edges.csv", "nodes.rows", "edges.rows")
        )
        nodes.writerow(("id", "text", "label"))
        edges.writerow(("source", "target"))
        for number, chosen in enumerate(rng.integers(len(words), size=(count, WORDS_PER_TEXT))):
            text = " ".join(words[word] for word in chosen)
            label = "" if number % LABELLED_ONE_IN else rng.choice(["benign", "spam"])
            nodes.writerow((FIRST_ID + number, text, label))
            node_rows.writerow((1, number, FIRST_ID + number, f"\\x{text_hash(text).hex()}", text))
        for number, ends in enumerate(rng.integers(count, size=(EDGES_PER_NODE * count, 2))):
            source, target = ends.tolist()
            edges.writerow((FIRST_ID + source, FIRST_ID + target))
            edge_rows.writerow((1, number, source, target, 1))


def rows_of(folder: Path, table: str) -> Iterator[list[str]]:
    with (folder / f"{table}.rows").open(newline="") as file:
        yield from csv.reader(file)


def bulk_load_seconds(folder: Path, url: str | None) -> float:
    """Into the service's own schema, in one transaction, by COPY or executemany."""
    database = Database(Settings(home=folder / "peer", database_url=url))
    migrate(database)
    with database.write() as session:
        session.execute(insert(Graph).values(key=1, name="peer", node_count=0, edge_count=0))
    database.close()
    start = time.perf_counter()
    if url:
        with psycopg.connect(url) as connection:
            for table, columns in COLUMNS.items():
                command = f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT csv)".encode()
                with (
                    connection.cursor().copy(command) as copy,
                    (folder / f"{table}.rows").open("rb") as file,
                ):
                    while block := file.read(2**20):
                        copy.write(block)
    else:
        with closing(sqlite3.connect(folder / "peer" / "sitgraph.db")) as lite, lite:
            nodes = (
                (*row[:3], bytes.fromhex(row[3][2:]), row[4]) for row in rows_of(folder, "nodes")
            )
            for table, rows in (("nodes", nodes), ("edges", rows_of(folder, "edges"))):
                names = ", ".join(COLUMNS[table])
                lite.executemany(f"INSERT INTO {table} ({names}) VALUES (?, ?, ?, ?, ?)", rows)
    return time.perf_counter() - start


def service_load(folder: Path, url: str | None, count: int) -> tuple[float, int, int]:
    """The seconds until the graph is stored, and the peak bytes of the API and of the worker."""
    environment = {"SITGRAPH_INLINE_UPLOAD_BYTES": "0", "SITGRAPH_DATABASE_URL": url or ""}
    (home := folder / "service").mkdir(exist_ok=True)
    with (
        local_service(home, environment) as service,
        (folder / "nodes.csv").open("rb") as nodes,
        (folder / "edges.csv").open("rb") as edges,
    ):
        wait_for(lambda: service.client.get("/readyz").is_success)
        api = psutil.Process(service.process.pid)
        [worker] = (child for child in api.children() if child.cmdline()[-1] == "train")
        start, files = time.perf_counter(), {"nodes": nodes, "edges": edges}
        reply = service.client.post("/graphs", data={"name": "large"}, files=files, timeout=None)
        path, worker_bytes = f"/graphs/{reply.raise_for_status().json()['id']}", 0
        # The worker goes straight on to encoding, whose memory is not the load's.
        while any(job["kind"] == "load" for job in service.call("GET", path)["jobs"]):
            worker_bytes = peak_bytes(worker)
            time.sleep(0.25)
        seconds, state = time.perf_counter() - start, service.call("GET", path)
        stored = state["counts"]["nodes"], state["counts"]["edges"]
        assert stored == (count, EDGES_PER_NODE * count), state["error"]
        return seconds, peak_bytes(api), worker_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), arguments.nodes)
        for database in [arguments.only] if arguments.only else ["SQLite", "PostgreSQL"]:
            with ExitStack() as stack:
                server = stack.enter_context(Postgres()) if database == "PostgreSQL" else None
                own = bulk_load_seconds(folder, server.create_database() if server else None)
                url = server.create_database() if server else None
                ours, *peaks = service_load(folder, url, arguments.nodes)
            times = [f"{own:.1f} s", f"{ours:.1f} s", f"{ours / own:.2f}"]
            rows.append([database, *times, *(f"{peak / 1e9:.2f} GB" for peak in peaks)])
    print(f"{arguments.nodes:,} nodes and {EDGES_PER_NODE * arguments.nodes:,} edges\n")
    print_table(["Database", "Its own load", "Ours", "Ratio", "API's peak", "Worker's peak"], rows)


if __name__ == "__main__":
    main()
