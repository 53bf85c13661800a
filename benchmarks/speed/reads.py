"""Reading one prediction over HTTP, beside a plain FastAPI route that does one ORM look-up."""

import itertools
import os
import random
import secrets
import selectors
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

import httptools
from fastapi import Depends, FastAPI
from pydantic import BaseModel
from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session, sessionmaker

from sitgraph.app.local_service import LocalService, free_port
from sitgraph.app.tables import Node

CONNECTIONS, TURNS = 8, 5
_TOKENS, _WARM_UP_SECONDS, _PATIENCE_SECONDS = 4, 0.5, 60


@dataclass(frozen=True)
class ReadFigures:
    per_second: float
    peer_per_second: float
    p99_seconds: float


def measure(
    service: LocalService, database_url: str, graph_id: str, node_ids: Sequence[str], seconds: float
) -> ReadFigures:
    """Each side gets `seconds` in all, in alternating turns. The rates are the turns' medians."""
    requests, turn = _requests(service, node_ids, f"?graph={graph_id}"), seconds / TURNS
    with _peer(database_url) as peer_port:
        ports = (_port(service), peer_port)
        for port in ports:
            _waits(port, requests, _WARM_UP_SECONDS)
        turns = [[_waits(port, requests, turn) for port in ports] for _ in range(TURNS)]
    ours, peers = zip(*turns, strict=True)
    rates = (statistics.median(map(len, side)) / turn for side in (ours, peers))
    return ReadFigures(next(rates), next(rates), _p99(list(itertools.chain(*ours))))


def p99_seconds(service: LocalService, node_ids: Sequence[str], seconds: float) -> float:
    """No other graph of the service may have these ids."""
    return _p99(_waits(_port(service), _requests(service, node_ids), seconds))


def _p99(waits: Sequence[float]) -> float:
    return statistics.quantiles(waits, n=100, method="inclusive")[-1]


def _port(service: LocalService) -> int:
    return service.client.base_url.port or 80


def _requests(service: LocalService, node_ids: Sequence[str], query: str = "") -> Iterator[bytes]:
    """For random nodes, with named tokens: several, as one would run into its rate limit."""
    bodies = ({"name": f"reader {secrets.token_hex(4)}", "role": "viewer"} for _ in range(_TOKENS))
    tokens = [service.call("POST", "/tokens", body)["secret"] for body in bodies]
    choose = random.Random(0).choice
    return (
        f"GET /nodes/{quote(choose(node_ids), safe='')}/prediction{query} HTTP/1.1\r\n"
        f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
        for token in itertools.cycle(tokens)
    )


class _Caller:
    """Asks again as soon as it is answered. An HTTP library would cost more than the server."""

    def __init__(self, line: socket.socket, requests: Iterator[bytes], waits: list[float]) -> None:
        self._line, self._requests, self._waits = line, requests, waits
        self._parser = httptools.HttpResponseParser(self)
        self._ask()

    def _ask(self) -> None:
        self._is_answered, self._asked_at = False, time.perf_counter()
        self._line.sendall(next(self._requests))

    def on_message_complete(self) -> None:
        self._is_answered = True

    def listen(self) -> None:
        if not (received := self._line.recv(65536)):
            raise ConnectionError("The server hung up.")
        self._parser.feed_data(received)
        if self._is_answered:
            if self._parser.get_status_code() != 200:
                raise RuntimeError(f"A read failed: {received!r}")
            self._waits.append(time.perf_counter() - self._asked_at)
            self._ask()


def _waits(port: int, requests: Iterator[bytes], seconds: float) -> list[float]:
    """How long each answered request took."""
    waits: list[float] = []
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            line = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(line, selectors.EVENT_READ, _Caller(line, requests, waits))
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            if not (ready := selector.select(_PATIENCE_SECONDS)):
                raise TimeoutError("The server stopped answering.")
            for key, _ in ready:
                key.data.listen()
    return waits


class _Post(BaseModel):
    id: str
    text: str


def peer_api() -> FastAPI:
    """As FastAPI's tutorial has it, and with no token to check."""
    url = os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:", 1)
    api, sessions = FastAPI(), sessionmaker(create_engine(url))

    def open_session() -> Iterator[Session]:
        with sessions() as session:
            yield session

    @api.get("/nodes/{id:path}/prediction", response_model=_Post)
    def get_node(id: str, session: Annotated[Session, Depends(open_session)]) -> Node | None:
        return session.scalar(select(Node).where(Node.id == id))

    return api


@contextmanager
def _peer(database_url: str) -> Iterator[int]:
    """Yields its port."""
    port, deadline = free_port(), time.monotonic() + _PATIENCE_SECONDS
    command = [sys.executable, "-m", "uvicorn", "--factory", f"--port={port}"]
    with subprocess.Popen(
        [*command, "benchmarks.speed.reads:peer_api"],
        env={**os.environ, "DATABASE_URL": database_url},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()
