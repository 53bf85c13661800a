"""A worker as seen from outside: its lane's process, its sockets and its log."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from tests.deployment import Deployment, lanes, log_of, wait_for

_TAIL_BYTES = 2**15
_TURNS = ("Job started", "Job ended", "Working failed, and will be tried again")


def ports_to(pid: int, server_port: int) -> list[int]:
    """The process's own end of each connection to a server."""
    with suppress(psutil.NoSuchProcess):
        connections = psutil.Process(pid).net_connections("tcp4")
        return [each.laddr.port for each in connections if each.raddr[1:] == (server_port,)]
    return []


@contextmanager
def frozen(process: psutil.Process) -> Iterator[None]:
    try:
        process.suspend()
        wait_for(lambda: all(map(_is_stopped, process.threads())), 10)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def _is_stopped(thread: Any) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(thread.id).status() == psutil.STATUS_STOPPED
    return True


class Worker:
    def __init__(self, deployment: Deployment, lane: str) -> None:
        self._lane, self._supervisor = lane, deployment.worker(f"--lanes={lane}")

    @property
    def process(self) -> psutil.Process | None:
        return lanes(self._supervisor).get(self._lane)

    def ports_to(self, server_port: int) -> list[int]:
        return ports_to(process.pid, server_port) if (process := self.process) else []

    def in_hand(self) -> tuple[int, int] | None:
        """The key and attempt of the job that it believes it has. No table says who has a job."""
        with log_of(self._supervisor).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = log.read().split(b"\n")
        for line in reversed(lines):
            with suppress(ValueError):
                if line.startswith(b"{") and (entry := json.loads(line))["message"] in _TURNS:
                    has_job = entry["message"] == "Job started"
                    return (entry["job_id"], entry["attempt"]) if has_job else None
        return None
