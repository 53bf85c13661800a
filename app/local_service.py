"""A throwaway `sitgraph serve` on loopback, for `predict`, the demo, tests and benchmarks."""

import io
import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx

from sitgraph_client import Client, Unreachable
from sitgraph_client.replies import GraphState

_LOG = "serve.log"
_POLL_SECONDS = 0.1
_START_SECONDS = 120


@dataclass(frozen=True)
class LocalService:
    client: httpx.Client
    token: str
    process: subprocess.Popen[bytes]

    @cached_property
    def api(self) -> Client:
        """It does not retry, so that tests and benchmarks see each failure."""
        return Client(http=self.client, retries=0)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return self.api.request(method, path, body)

    def watch(self, graph: str) -> Iterator[GraphState]:
        return self.api.graph(graph).watch(poll_seconds=_POLL_SECONDS)

    def predictions(self, graph: str) -> dict[str, dict[str, Any]]:
        self.api.graph(graph).export(lines := io.BytesIO(), format="jsonl")
        return {row["node"]: row for row in map(json.loads, lines.getvalue().splitlines())}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def local_service(home: Path, settings: Mapping[str, str] = {}) -> Iterator[LocalService]:
    """Serve from `home`, with `settings` as further environment variables. Logs to serve.log."""
    port = free_port()
    token = settings.get("SITGRAPH_ADMIN_TOKEN") or secrets.token_urlsafe(24)
    # An operator's own servers must not receive throwaway graphs.
    embedded = {"SITGRAPH_DATABASE_URL": "", "SITGRAPH_BROKER_URL": ""}
    environment = {**os.environ, **embedded, "SITGRAPH_ADMIN_TOKEN": token, **settings}
    command = [
        sys.executable,
        "-P",
        "-m",
        "sitgraph.app.cli",
        "serve",
        f"--home={home}",
        f"--port={port}",
        "--with-parent",
    ]
    log = home / _LOG
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=600,
            trust_env=False,
        ) as client:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_healthy(client):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Unreachable(f"The service did not start: {log.read_text()[-2000:]}")
                time.sleep(_POLL_SECONDS)
            yield LocalService(client, token, process)
    finally:
        process.terminate()
        process.communicate()


def sign_in_link(home: Path) -> str:
    return re.findall(r"http\S+/#/sign-in\S+", (home / _LOG).read_text())[-1]


def _is_healthy(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success
    return False
