"""Webhooks, and the messages that wait for them."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from sitgraph.app.tables.base import FRESH_KEYS, CreatedAt, Key, LongKey, PublicId, Table, owner


class Webhook(Table):
    """`thresholds` is by class name. Nobody else sends to it before `busy_until`."""

    __tablename__ = "webhooks"
    __table_args__ = FRESH_KEYS

    key: Mapped[Key]
    id: Mapped[PublicId]
    question_key: Mapped[int] = owner("questions")
    url: Mapped[str]
    secret: Mapped[str]
    rounds: Mapped[bool]
    thresholds: Mapped[dict[str, Any]]
    created_at: Mapped[CreatedAt]
    busy_until: Mapped[CreatedAt]


class Delivery(Table):
    """A message, written with its event. `due_at` is null once it is delivered or given up."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "webhook_key", "due_at"), FRESH_KEYS)

    key: Mapped[LongKey]
    webhook_key: Mapped[int] = owner("webhooks")
    type: Mapped[str]
    data: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(index=True)
    due_at: Mapped[datetime | None]
    attempts: Mapped[int] = mapped_column(server_default="0")
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]
