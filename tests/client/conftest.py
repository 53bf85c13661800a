import csv
import json
import socket
import sys
import threading
from dataclasses import dataclass

import pytest
import uvicorn

from sitgraph.app import cli
from sitgraph_client import Client
from tests.harness import TOKEN, Service
from tests.toy import CLASSES, toy_graph

# Larger files load as a job.
INLINE_BYTES = 100_000


@pytest.fixture(scope="module")
def served(tmp_path_factory, model_settings):
    """The harness's service on a port of its own, at work."""
    settings = model_settings.model_dump() | {"inline_upload_bytes": INLINE_BYTES}
    service = Service(tmp_path_factory.mktemp("home"), settings | {"max_page_size": 100})
    server = uvicorn.Server(uvicorn.Config(service.client.app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, service.working():
        service.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield service
        server.should_exit = True
        thread.join()
    service.close()


@pytest.fixture
def client(served):
    with Client(served.url, TOKEN) as client:
        yield client
        for graph in list(client.graphs()):
            client.graph(graph["id"]).delete()


@pytest.fixture
def posts(tmp_path):
    """A flat export of the toy graph, with nine labels."""
    texts, truth, edges = toy_graph()
    with (path := tmp_path / "posts.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "text", "label", "reply_to", "user", "created_at"])
        for node, text in enumerate(texts):
            label, day = CLASSES[truth[node]] * (node < 9), 1 if node >= 85 else 9
            rows.writerow(
                [
                    f"n{node}",
                    text,
                    label,
                    f"n{edges[3 * node][1]}",
                    f"u{node % 30}",
                    f"2026-03-0{day}",
                ]
            )
    return path


@pytest.fixture
def graph(client, posts):
    graph = client.upload(posts, parent="reply_to", author="user", config={"rounds": 0})
    graph.wait(60, progress=False)
    return graph


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command line, in this process."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sitgraph", *map(str, arguments)])
        status = 0
        try:
            cli.main()
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return Ran(1, out, f"{err}{status}\n") if isinstance(status, str) else Ran(status, out, err)

    return run


@pytest.fixture
def sitgraph(run, served, client, monkeypatch):
    monkeypatch.setenv("SITGRAPH_URL", served.url)
    monkeypatch.setenv("SITGRAPH_TOKEN", TOKEN)

    class Commands:
        def text(self, *arguments):
            ran = run(*arguments)
            assert ran.status == 0, ran.err
            return ran.out

        def json(self, command, *arguments):
            return json.loads(self.text(command, "--json", *arguments))

        def refusal(self, *arguments):
            ran = run(*arguments)
            assert ran.status == 1, ran
            return ran.err.splitlines()[-1].removeprefix("sitgraph: ")

    return Commands()
