"""Logs, a JSON object to a line. They hold no token and no node's text."""

import json
import logging
import sqlite3
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

import psycopg
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from sitgraph.app.errors import DiskFull, Unavailable
from sitgraph_core.errors import ModelError

# What every line of this request or job says.
context = ContextVar[Mapping[str, object]]("log_context", default=MappingProxyType({}))

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "color_message", "data"}
# These speak of machines. Any other exception may quote what it choked on, such as a node's text.
_QUOTABLE = (
    BrokerError,
    DiskFull,
    ImportError,
    ModelError,
    OSError,
    RedisError,
    Unavailable,
    psycopg.OperationalError,
    sqlite3.OperationalError,
)
_MAX_CAUSES = 8


def request_id() -> str | None:
    found = context.get().get("request_id")
    return None if found is None else str(found)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    previous = context.set({**context.get(), **fields})
    try:
        yield
    finally:
        context.reset(previous)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().strip(),
            **context.get(),
            **{name: value for name, value in vars(record).items() if name not in _NOT_EXTRA},
        }
        if record.exc_info:
            line["exceptions"] = list(_described(record.exc_info[1]))
        return json.dumps(line, default=str)


def _described(error: BaseException | None) -> Iterator[dict[str, object]]:
    """The exception, then its causes."""
    for _ in range(_MAX_CAUSES):
        if error is None:
            return
        frames = traceback.extract_tb(error.__traceback__)
        yield {
            "type": type(error).__name__,
            "message": str(error).partition("\n")[0] if isinstance(error, _QUOTABLE) else None,
            "frames": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
        }
        error = error.__cause__ or error.__context__


def configure(level: str) -> None:
    """`level` is for our own lines. Libraries chatter about addresses and data below `warning`."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("sitgraph").setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda *crash: logging.critical("The process crashed", exc_info=crash)
