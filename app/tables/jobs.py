"""Work, and the workers that are there to do it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sitgraph.app.tables.base import FRESH_KEYS, CreatedAt, Key, PublicId, Table, owner


class Kind(StrEnum):
    LOAD = "load"
    ARRIVALS = "arrivals"
    QUEUE = "queue"
    QUICK = "quick"
    ROUND = "round"
    QUERY = "query"
    SHARD = "shard"


class Lane(StrEnum):
    TRAIN = "train"
    LIVE = "live"


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


PENDING = (Status.QUEUED, Status.RUNNING)
# They only reply to whoever waits for them, so they neither make a graph busy nor fail it.
ERRANDS = (Kind.QUERY, Kind.SHARD)
_IS_PENDING = text("status IN ('queued', 'running') AND kind NOT IN ('query', 'shard')")


class Job(Table):
    """A running job belongs to the worker that knows its `attempt`, until its lease expires.

    A running job without a lease was handed back, and any worker may resume it.
    """

    __tablename__ = "jobs"
    __table_args__ = (
        # Of each kind but errands, at most one job runs and one waits.
        Index(
            None,
            "question_key",
            "kind",
            "status",
            unique=True,
            sqlite_where=_IS_PENDING,
            postgresql_where=_IS_PENDING,
        ),
        FRESH_KEYS,
    )

    key: Mapped[Key]
    question_key: Mapped[int] = owner("questions")
    kind: Mapped[str]
    lane: Mapped[str]
    status: Mapped[str] = mapped_column(default=Status.QUEUED, index=True)
    not_before: Mapped[CreatedAt]
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    lease_expires_at: Mapped[datetime | None]
    phase: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds_left: Mapped[float | None]
    error: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class Query(Table):
    """A job of kind `query`. It lasts only while a request waits for its `reply`."""

    __tablename__ = "queries"

    key: Mapped[int] = owner("jobs", primary_key=True)
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    reply: Mapped[dict[str, Any] | None]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class Load(Table):
    """A job of kind `load`, until it ends. `request` says how to read its files."""

    __tablename__ = "loads"

    key: Mapped[int] = owner("jobs", primary_key=True)
    request: Mapped[dict[str, Any]]
    actor: Mapped[str]


class LoadPart(Table):
    """A piece of one of a load's files, since workers share no disk with the API."""

    __tablename__ = "load_parts"

    load_key: Mapped[int] = owner("loads", primary_key=True)
    file: Mapped[Key]
    position: Mapped[Key]
    content: Mapped[bytes]


class Shard(Table):
    """A job of kind `shard`: a part of the job `parent_key`, which deletes it to get its reply."""

    __tablename__ = "shards"

    key: Mapped[int] = owner("jobs", primary_key=True)
    parent_key: Mapped[int] = mapped_column(index=True)
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    reply: Mapped[dict[str, Any] | None]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class Scoring(Table):
    """All that other workers need to score as the running round `key` does.

    `tensors` is safetensors: the weights, the labels, and some answers to check theirs against.
    """

    __tablename__ = "scorings"

    key: Mapped[int] = owner("jobs", primary_key=True)
    id: Mapped[PublicId]
    question: Mapped[dict[str, Any]]
    identity: Mapped[str]
    tensors: Mapped[bytes] = mapped_column(deferred=True)


class SharedSetting(Table):
    """The API's value, which workers follow, so that one that is set up amiss deletes nothing."""

    __tablename__ = "shared_settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[int]


class Worker(Table):
    """A lane's process. It is taken for gone once `expires_at` has passed."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    lane: Mapped[str]
    host: Mapped[str]
    expires_at: Mapped[datetime]
