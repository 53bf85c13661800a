"""Experts' labels, and what experts should look at."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, SQLColumnExpression
from sqlalchemy.orm import Mapped, mapped_column

from sitgraph.app.tables.base import (
    CLUSTERED,
    LONG,
    CreatedAt,
    Key,
    LongKey,
    PublicId,
    Table,
    owner,
)
from sitgraph.app.tables.graphs import Question


class Purpose(StrEnum):
    TRAINING = "training"
    AUDIT = "audit"
    # An edge or a non-edge that serves as an example. No expert gave it, so it has no event.
    DRAWN = "drawn"


class Cause(StrEnum):
    GIVEN = "given"
    VOTED = "voted"
    CONFIRMED = "confirmed"
    WITHDRAWN = "withdrawn"
    TEXT_EDITED = "text_edited"
    CLASS_MERGED = "class_merged"
    CLASS_RETIRED = "class_retired"
    CLASS_RESTORED = "class_restored"


class LabelEvent(Table):
    """A change of the label on one version of a text, or of two. Never changed.

    `label` is the class's name at the time, and null where the subject was left without one.
    """

    __tablename__ = "label_events"
    __table_args__ = (Index(None, "question_key", "subject"),)

    key: Mapped[Key]
    question_key: Mapped[int] = owner("questions")
    subject: Mapped[int] = mapped_column(LONG)
    label: Mapped[str | None]
    cause: Mapped[str] = mapped_column(server_default=Cause.GIVEN.value)
    text_hash: Mapped[bytes]
    text_version: Mapped[int] = mapped_column(server_default="1")
    actor: Mapped[str]
    purpose: Mapped[str] = mapped_column(server_default=Purpose.TRAINING.value)
    created_at: Mapped[CreatedAt]


class Label(Table):
    """The settled label of a subject: that of its latest event. `audit` is not learned from."""

    __tablename__ = "labels"
    __table_args__ = CLUSTERED

    question_key: Mapped[int] = owner("questions", primary_key=True)
    subject: Mapped[LongKey]
    class_number: Mapped[int]
    purpose: Mapped[str] = mapped_column(server_default=Purpose.TRAINING.value)


def is_label_of(question: Question, subject: SQLColumnExpression[int] | int) -> ColumnElement[bool]:
    return (Label.question_key == question.key) & (Label.subject == subject)


class Reopened(Table):
    """A node that lost its `label` to an edit or a retired class, and waits for another."""

    __tablename__ = "reopened"
    __table_args__ = CLUSTERED

    question_key: Mapped[int] = owner("questions", primary_key=True)
    node: Mapped[Key]
    label: Mapped[str]
    cause: Mapped[str]


class Review(Table):
    """What experts should look at, as of `label_version` and `graph_version`.

    `queues` holds lists of [node, reason], under `useful`, `random` and each class's number.
    """

    __tablename__ = "reviews"

    question_key: Mapped[int] = owner("questions", primary_key=True)
    label_version: Mapped[int]
    graph_version: Mapped[int] = mapped_column(LONG, server_default="0")
    queues: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    suspects: Mapped[list[Any]] = mapped_column(deferred=True)


class Audit(Table):
    """A random sample of the nodes that were unlabelled when the set `set_key` was served.

    `probabilities` is little-endian float64, each node's chance in one draw. `draws` is
    little-endian int32, the nodes in the order that they were drawn, with repeats.
    """

    __tablename__ = "audits"

    key: Mapped[int] = owner("questions", primary_key=True)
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
    __table_args__ = CLUSTERED

    question_key: Mapped[int] = owner("audits", primary_key=True)
    node: Mapped[Key]
    position: Mapped[int]
    final_class_number: Mapped[int | None]


class Measurement(Table):
    """A set of predictions, which learned from so many `labels`, and how it fared in audits.

    `accuracy` is by a closed audit. `answers` is little-endian int16, the class that a retired set
    gave each draw of the open one, or -1.
    """

    __tablename__ = "measurements"

    key: Mapped[Key]
    question_key: Mapped[int] = owner("questions")
    set_key: Mapped[int | None] = mapped_column(
        ForeignKey("prediction_sets.key", ondelete="SET NULL"), index=True
    )
    round_id: Mapped[str | None]
    labels: Mapped[int]
    answers: Mapped[bytes | None]
    accuracy: Mapped[dict[str, Any] | None]
