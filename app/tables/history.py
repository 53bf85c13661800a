"""What was served when."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from sitgraph.app.tables.base import FRESH_KEYS, Key, LongKey, Table, owner

_STANDS = text("until IS NULL")


class Serving(Table):
    """A node's answer from `since` to `until`, which is null while it stands.

    `label` is the class's name at the time, and null where the node was left without an answer.
    """

    __tablename__ = "servings"
    __table_args__ = (
        Index(None, "question_key", "node", "until"),
        Index(None, "question_key", "key", sqlite_where=_STANDS, postgresql_where=_STANDS),
        FRESH_KEYS,
    )

    key: Mapped[LongKey]
    question_key: Mapped[int] = mapped_column(ForeignKey("questions.key", ondelete="CASCADE"))
    node: Mapped[int]
    since: Mapped[datetime]
    until: Mapped[datetime | None]
    label: Mapped[str | None]
    confidence: Mapped[float | None]
    source: Mapped[str | None]
    model: Mapped[str | None]
    round_id: Mapped[str | None]
    text_version: Mapped[int]


class Tenure(Table):
    """The moment from which a round was served."""

    __tablename__ = "tenures"

    key: Mapped[Key]
    question_key: Mapped[int] = owner("questions")
    since: Mapped[datetime]
    round_id: Mapped[str]
