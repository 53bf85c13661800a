"""A throwaway PostgreSQL and Redis on loopback, for the tests, the drill and the benchmarks."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psycopg
import redis

from sitgraph.app.local_service import free_port

_START_SECONDS = 60


class NotInstalled(Exception):
    pass


def program(name: str) -> str:
    """Debian keeps PostgreSQL's programs off the PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian])):
        return found
    raise NotInstalled(f"{name} is not installed")


class Server(ABC):
    process: subprocess.Popen[bytes]

    def __init__(self) -> None:
        self.port, self.password = free_port(), secrets.token_hex(12)
        self._user: dict[str, Any] = {}

    @abstractmethod
    def _command(self) -> list[str]: ...

    @abstractmethod
    def _answers(self) -> bool: ...

    def _prepare(self) -> None:  # noqa: B027
        pass

    def __enter__(self) -> Self:
        self._command()
        self.folder = Path(tempfile.mkdtemp(prefix="sitgraph-server-"))
        self._prepare()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command(), cwd=self.folder, stdout=output, stderr=output, **self._user
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start: {log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        """To PostgreSQL, SIGINT is a quick shutdown and SIGQUIT a crash."""
        self.process.send_signal(how)
        self.process.wait()


class Postgres(Server):
    """Its time zone is far from UTC, so that code which leans on the server's shows up."""

    def __init__(self, *, durable: bool = True) -> None:
        super().__init__()
        self._durable = durable

    def _prepare(self) -> None:
        (self.folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            self._user = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        options = ["-U", "sitgraph", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        command = [program("initdb"), *options, "--no-locale", "--no-sync", "data"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)

    def _command(self) -> list[str]:
        settings = ["TimeZone=Pacific/Auckland", f"fsync={self._durable}"]
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), *place, *(f"--{setting}" for setting in settings)]

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError):
            self.run("SELECT 1")
            return True
        return False

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://sitgraph:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, statement: str, url: str | None = None) -> Sequence[Any]:
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            return cursor.fetchall() if cursor.description else []

    def create_database(self, options: str = "") -> str:
        """Returns its URL."""
        name = f"d{secrets.token_hex(6)}"
        self.run(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self.run(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Redis(Server):
    """It saves nothing, so a restart empties it."""

    def _command(self) -> list[str]:
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return [program("redis-server"), *place, "--requirepass", self.password]

    def _answers(self) -> bool:
        with suppress(redis.RedisError), self.client() as client:
            return bool(client.ping())
        return False

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url, retry=None)
