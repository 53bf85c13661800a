"""Who may call the API, and what they have changed."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from sitgraph.app.tables.base import CreatedAt, Key, LongKey, PublicId, Table


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    OPERATOR = "operator"
    ADMIN = "admin"


class Token(Table):
    """`graphs` holds the ids of those that it is limited to, and is null if it sees them all."""

    __tablename__ = "tokens"

    key: Mapped[Key]
    id: Mapped[PublicId]
    secret_hash: Mapped[bytes] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[str]
    graphs: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]


class Change(Table):
    """An entry of the audit log. It outlasts its graph and its token, and holds no node's text."""

    __tablename__ = "changes"

    key: Mapped[LongKey]
    at: Mapped[CreatedAt]
    actor: Mapped[str]
    token: Mapped[str | None]
    action: Mapped[str]
    graph: Mapped[str | None] = mapped_column(index=True)
    details: Mapped[dict[str, Any]]
    request_id: Mapped[str | None]


class Receipt(Table):
    """The reply to a write that had an Idempotency-Key, stored in that write's transaction."""

    __tablename__ = "receipts"

    token: Mapped[str] = mapped_column(primary_key=True)
    idempotency_key: Mapped[str] = mapped_column(primary_key=True)
    request_hash: Mapped[bytes]
    status: Mapped[int]
    reply: Mapped[bytes]
    created_at: Mapped[CreatedAt] = mapped_column(index=True)
