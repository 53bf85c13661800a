"""`sitgraph serve` and `sitgraph worker` as real processes, on a database and a broker."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import psutil

from sitgraph.app.local_service import LocalService, local_service
from tests.servers import Postgres, Redis

SITGRAPH = [sys.executable, "-P", "-m", "sitgraph.app.cli"]


def wait_for[T](probe: Callable[[], T], seconds: float = 180) -> T:
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of it in {seconds} s")
        time.sleep(0.02)
    return result


def lanes(supervisor: subprocess.Popen[bytes]) -> dict[str, psutil.Process]:
    children = psutil.Process(supervisor.pid).children()
    return {command[-1]: child for child in children if (command := _command(child))}


def log_of(supervisor: subprocess.Popen[bytes]) -> Path:
    [home] = (word for word in cast(list[str], supervisor.args) if word.startswith("--home="))
    return Path(home.removeprefix("--home=")) / "worker.log"


def _command(process: psutil.Process) -> list[str]:
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


class Deployment:
    """Each process has a home of its own, as on machines that share no disk."""

    def __init__(self, folder: Path, settings: Mapping[str, str], stack: ExitStack) -> None:
        self.settings = {"SITGRAPH_ADMIN_TOKEN": secrets.token_urlsafe(24), **settings}
        self._folder, self._stack = folder, stack

    def serve(self) -> LocalService:
        return self._stack.enter_context(local_service(self._new_home(), self.settings))

    def worker(self, *options: str, **settings: str) -> subprocess.Popen[bytes]:
        home = self._new_home()
        command = [*SITGRAPH, "worker", f"--home={home}", *options]
        with (home / "worker.log").open("ab") as log:
            process = subprocess.Popen(
                command, env={**os.environ, **self.settings, **settings}, stdout=log, stderr=log
            )
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)
        return process

    def command(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command, environment = [*SITGRAPH, *map(str, arguments)], {**os.environ, **self.settings}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def log_lines(self) -> list[str]:
        """The whole lines that all its processes have logged so far."""
        texts = (path.read_text() for path in sorted(self._folder.glob("*/*.log")))
        return [line for text in texts for line in text.split("\n")[:-1]]

    def logged(self, message: str) -> list[dict[str, Any]]:
        lines = (json.loads(line) for line in self.log_lines() if line.startswith("{"))
        return [line for line in lines if line["message"] == message]

    def _new_home(self) -> Path:
        home = self._folder / f"process-{secrets.token_hex(4)}"
        home.mkdir(parents=True)
        return home


@contextmanager
def deployment(folder: Path, settings: Mapping[str, str]) -> Iterator[Deployment]:
    """Every process that it starts is stopped at the end."""
    with ExitStack() as stack:
        yield Deployment(folder, settings, stack)


@contextmanager
def throwaway(settings: Mapping[str, str], *, with_servers: bool = True) -> Iterator[Deployment]:
    """In a temporary folder, and by default on a PostgreSQL and a Redis of its own."""
    with ExitStack() as stack:
        if with_servers:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            urls = {"SITGRAPH_DATABASE_URL": postgres.url(), "SITGRAPH_BROKER_URL": redis.url}
            settings = {**settings, **urls}
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield stack.enter_context(deployment(folder, settings))
