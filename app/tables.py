"""The schema. `id` is a string that callers see, `key` an integer for joins.

Within its graph a node is known by its `number`, which is also its row in the core's tensors. A
class is known by its position in its question's `classes`. A `subject` is a node's number, or for
the link task a pair's code (`sitgraph_core.links.pairs`).
"""

import hashlib
import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

import numpy as np
from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    TypeDecorator,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    return datetime.now(UTC)


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets time zones."""

    impl = DateTime
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        datetime: UtcDateTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
        list[Any]: JSON,
    }


def _owner(table: str, *, primary_key: bool = False) -> Any:
    foreign_key = ForeignKey(f"{table}.key", ondelete="CASCADE")
    return mapped_column(foreign_key, primary_key=primary_key, index=not primary_key)


Key = Annotated[int, mapped_column(primary_key=True)]
PublicId = Annotated[str, mapped_column(unique=True, default=lambda: secrets.token_hex(8))]
CreatedAt = Annotated[datetime, mapped_column(default=now)]
# A worker may still hold the key of a deleted row, so keys are never reused.
_FRESH_KEYS = {"sqlite_autoincrement": True}
_CLUSTERED = {"sqlite_with_rowid": False}


class Graph(Table):
    __tablename__ = "graphs"
    __table_args__ = _FRESH_KEYS

    key: Mapped[Key]
    id: Mapped[PublicId]
    name: Mapped[str]
    node_count: Mapped[int]
    edge_count: Mapped[int]
    created_at: Mapped[CreatedAt]


class Node(Table):
    __tablename__ = "nodes"
    __table_args__ = (Index(None, "id", "graph_key", unique=True),)

    graph_key: Mapped[int] = _owner("graphs", primary_key=True)
    number: Mapped[Key]
    id: Mapped[str]
    text_hash: Mapped[bytes] = mapped_column(index=True)
    created_at: Mapped[datetime | None]
    features: Mapped[dict[str, Any] | None]
    metadata_: Mapped[dict[str, Any] | None] = mapped_column("metadata")
    text: Mapped[str]


class Edge(Table):
    __tablename__ = "edges"
    __table_args__ = _CLUSTERED

    graph_key: Mapped[int] = _owner("graphs", primary_key=True)
    number: Mapped[Key]
    source: Mapped[int]
    target: Mapped[int]
    weight: Mapped[float]


class TextVector(Table):
    """Shared by every node with this text, in any graph. `vector` is little-endian float16."""

    __tablename__ = "text_vectors"

    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    text_encoder: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class Encoding(Table):
    """Present once all of a graph's text vectors are. `transforms` is safetensors."""

    __tablename__ = "encodings"

    graph_key: Mapped[int] = _owner("graphs", primary_key=True)
    text_encoder: Mapped[str]
    transforms: Mapped[bytes] = mapped_column(deferred=True)


class Question(Table):
    """What is asked of a graph's nodes. It owns the classes, labels, rounds and predictions.

    `label_version` rises with anything that a model learns from. `candidate_key` is the set of
    predictions that would be served if no operator had a say.
    """

    __tablename__ = "questions"
    __table_args__ = _FRESH_KEYS

    key: Mapped[Key]
    graph_key: Mapped[int] = _owner("graphs")
    classes: Mapped[list[str]]
    descriptions: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    config: Mapped[dict[str, Any]]
    label_version: Mapped[int] = mapped_column(default=0)
    served_key: Mapped[int | None]
    candidate_key: Mapped[int | None]
    pinned: Mapped[bool] = mapped_column(server_default=false())
    error: Mapped[str | None]

    graph: Mapped[Graph] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_link(self) -> bool:
        return self.config["task"] == "link"


class ClassVector(Table):
    """The text vector of a class's name and description, in the form of `TextVector`."""

    __tablename__ = "class_vectors"

    question_key: Mapped[int] = _owner("questions", primary_key=True)
    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class Purpose(StrEnum):
    TRAINING = "training"
    AUDIT = "audit"
    # An edge or a non-edge that serves as an example. No expert gave it, so it has no event.
    DRAWN = "drawn"


class LabelEvent(Table):
    """An expert's judgement of one version of a text, or of two. Never changed."""

    __tablename__ = "label_events"

    key: Mapped[Key]
    question_key: Mapped[int] = _owner("questions")
    subject: Mapped[int]
    class_number: Mapped[int]
    text_hash: Mapped[bytes]
    actor: Mapped[str]
    purpose: Mapped[str] = mapped_column(server_default=Purpose.TRAINING.value)
    created_at: Mapped[CreatedAt]


class Label(Table):
    """The settled label of a subject: that of its latest event. `audit` is not learned from."""

    __tablename__ = "labels"
    __table_args__ = _CLUSTERED

    question_key: Mapped[int] = _owner("questions", primary_key=True)
    subject: Mapped[Key]
    class_number: Mapped[int]
    purpose: Mapped[str] = mapped_column(server_default=Purpose.TRAINING.value)


class Review(Table):
    """What experts should look at, as of `label_version`.

    `queues` holds lists of [node, reason], under `useful`, `random` and each class's number.
    """

    __tablename__ = "reviews"

    question_key: Mapped[int] = _owner("questions", primary_key=True)
    label_version: Mapped[int]
    queues: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    suspects: Mapped[list[Any]] = mapped_column(deferred=True)


class Audit(Table):
    """A random sample of the nodes that were unlabelled when the set `set_key` was served.

    `probabilities` is little-endian float64, each node's chance in one draw. `draws` is
    little-endian int32, the nodes in the order that they were drawn, with repeats.
    """

    __tablename__ = "audits"

    key: Mapped[int] = _owner("questions", primary_key=True)
    id: Mapped[PublicId]
    set_key: Mapped[int]
    focus: Mapped[int | None]
    first_node_at: Mapped[datetime | None]
    last_node_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]
    closed_at: Mapped[datetime | None]
    probabilities: Mapped[bytes] = mapped_column(deferred=True)
    draws: Mapped[bytes] = mapped_column(deferred=True)


class AuditItem(Table):
    """A node of the sample. `position` orders them by their first draw.

    `final_class_number` is its label when the audit closed. Later corrections are prompted by a
    model, as suspect labels, and would flatter it.
    """

    __tablename__ = "audit_items"
    __table_args__ = _CLUSTERED

    question_key: Mapped[int] = _owner("audits", primary_key=True)
    node: Mapped[Key]
    position: Mapped[int]
    final_class_number: Mapped[int | None]


class Kind(StrEnum):
    QUEUE = "queue"
    QUICK = "quick"
    ROUND = "round"
    QUERY = "query"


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
_IS_PENDING = text("status IN ('queued', 'running') AND kind != 'query'")


class Job(Table):
    """A running job belongs to the worker that knows its `attempt`, until its lease expires.

    A running job without a lease was handed back by a worker that was told to stop.
    """

    __tablename__ = "jobs"
    __table_args__ = (
        # Of each kind but queries, at most one job runs and one waits.
        Index(None, "question_key", "kind", "status", unique=True, sqlite_where=_IS_PENDING),
        _FRESH_KEYS,
    )

    key: Mapped[Key]
    question_key: Mapped[int] = _owner("questions")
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


class Round(Table):
    """A job of kind `round`. The columns from `label_count` on are set when it is published.

    `weights` is safetensors, and also holds the round's answers.
    """

    __tablename__ = "rounds"

    key: Mapped[int] = _owner("jobs", primary_key=True)
    id: Mapped[PublicId]
    number: Mapped[int]
    config: Mapped[dict[str, Any]]
    following: Mapped[int]
    label_count: Mapped[int | None]
    label_version: Mapped[int | None]
    settled: Mapped[bool | None]
    pseudo_label_counts: Mapped[dict[str, Any] | None]
    text_encoder: Mapped[str | None]
    language_model: Mapped[str | None]
    promoted: Mapped[bool | None]
    reason: Mapped[str | None]
    weights: Mapped[bytes | None] = mapped_column(deferred=True)

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class Query(Table):
    """A job of kind `query`. It lasts only while a request waits for its `reply`."""

    __tablename__ = "queries"

    key: Mapped[int] = _owner("jobs", primary_key=True)
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    reply: Mapped[dict[str, Any] | None]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class Pretraining(Table):
    """A backbone's weights after its label-free stages, as safetensors."""

    __tablename__ = "pretrainings"

    question_key: Mapped[int] = _owner("questions", primary_key=True)
    backbone: Mapped[str] = mapped_column(primary_key=True)
    language_model: Mapped[str]
    weights: Mapped[bytes]


class PseudoLabel(Table):
    __tablename__ = "pseudo_labels"
    __table_args__ = _CLUSTERED

    round_key: Mapped[int] = _owner("rounds", primary_key=True)
    subject: Mapped[Key]
    class_number: Mapped[int]
    sit_confidence: Mapped[float]


class PredictionSet(Table):
    """One attempt's predictions. Only a set that is `kept` is whole, and may be read or served.

    Pairs are too many to store, so a set for links holds what scores them: `link_head`, as
    safetensors, and its name.
    """

    __tablename__ = "prediction_sets"
    __table_args__ = _FRESH_KEYS

    key: Mapped[Key]
    job_key: Mapped[int] = _owner("jobs")
    attempt: Mapped[int]
    label_version: Mapped[int]
    round_id: Mapped[str | None]
    size: Mapped[int]
    pseudo_label_count: Mapped[int]
    kept: Mapped[bool] = mapped_column(server_default=false())
    weights: Mapped[dict[str, Any] | None]
    link_model: Mapped[str | None]
    link_head: Mapped[bytes | None]


class Prediction(Table):
    """`probabilities` is little-endian float32, one for each class.

    `drivers` is a `DRIVERS` record. It and the text's own answer are null in sets from schema 0001.
    """

    __tablename__ = "predictions"
    __table_args__ = _CLUSTERED

    set_key: Mapped[int] = _owner("prediction_sets", primary_key=True)
    node: Mapped[Key]
    class_number: Mapped[int]
    confidence: Mapped[float]
    sit_confidence: Mapped[float | None]
    is_pseudo_label: Mapped[bool]
    model: Mapped[str]
    probabilities: Mapped[bytes]
    text_class_number: Mapped[int | None]
    text_confidence: Mapped[float | None]
    drivers: Mapped[bytes | None]


DRIVERS = np.dtype(
    [
        ("labels", "<i4", 3),
        ("label_shares", "<f2", 3),
        ("neighbours", "<i4", 3),
        ("neighbour_shares", "<f2", 3),
        ("graph_share", "<f2"),
    ]
)
