"""Who has which node before them, and what reviewers have answered."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sitgraph.app.tables.base import CLUSTERED, CreatedAt, Key, Table, owner


class AnswerKind(StrEnum):
    LABEL = "label"
    SKIP = "skip"
    ESCALATE = "escalate"


class Standing(StrEnum):
    # The first three are live: a reviewer has one such vote on a node, and can change it.
    WAITING = "waiting"
    DISPUTED = "disputed"
    AGREED = "agreed"
    # A skip; or a label was given directly; or the text or the class that it was about is gone.
    CLOSED = "closed"


UNSETTLED = (Standing.WAITING, Standing.DISPUTED)


class Vote(Table):
    """A reviewer's answer on one version of a text. `reviewer` is a token's name."""

    __tablename__ = "votes"
    __table_args__ = (Index(None, "question_key", "node"), Index(None, "question_key", "standing"))

    key: Mapped[Key]
    question_key: Mapped[int] = mapped_column(ForeignKey("questions.key", ondelete="CASCADE"))
    node: Mapped[int]
    text_version: Mapped[int]
    reviewer: Mapped[str]
    answer: Mapped[str]
    class_number: Mapped[int | None]
    note: Mapped[str | None]
    seconds: Mapped[float | None]
    saw_guess: Mapped[bool]
    standing: Mapped[str]
    created_at: Mapped[CreatedAt]


class ItemLease(Table):
    """A node that one of a reviewer's desks holds. `position` orders that desk's nodes."""

    __tablename__ = "item_leases"
    __table_args__ = CLUSTERED

    question_key: Mapped[int] = owner("questions", primary_key=True)
    node: Mapped[Key]
    reviewer: Mapped[str] = mapped_column(primary_key=True)
    desk: Mapped[str]
    position: Mapped[int]
    expires_at: Mapped[datetime]
