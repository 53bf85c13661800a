"""A child process for each lane, restarted if it dies."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sitgraph.app.settings import Settings
from sitgraph.app.tables import Lane

# torch then asks for huge pages. Faulting in small ones takes a fifth of the time of scoring.
WORKER_DEFAULTS = {"THP_MEM_ALLOC_ENABLE": "1"}
_RESTART_SECONDS = 1
_STOP_SECONDS = 5
logger = logging.getLogger(__name__)


@contextmanager
def supervised(settings: Settings, lanes: Iterable[Lane]) -> Iterator[None]:
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_supervise, args=(settings, lane, stopping)) for lane in lanes
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _supervise(settings: Settings, lane: Lane, stopping: threading.Event) -> None:
    # -P keeps the working directory, and any module of the user's in it, off the child's path.
    command = [sys.executable, "-P", "-m", "sitgraph.workers", lane]
    options = settings.model_dump(include={"home", "device", "threads"}, exclude_none=True)
    own = {f"SITGRAPH_{name.upper()}": str(value) for name, value in options.items()}
    environment = WORKER_DEFAULTS | os.environ | own
    environment.pop("SITGRAPH_ADMIN_TOKEN", None)
    while not stopping.is_set():
        # The child stops when its standard input closes, which it does even if we are killed.
        child = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)
        while not stopping.wait(_RESTART_SECONDS) and child.poll() is None:
            pass
        try:
            child.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
        if not stopping.is_set():
            logger.warning("The %s lane exited with %s; restarting it", lane, child.returncode)
