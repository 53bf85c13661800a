"""What all tables share."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """Stored without a zone, which SQLite would forget and PostgreSQL turn into its own."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=None) if value else None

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


def owner(table: str, *, primary_key: bool = False) -> Any:
    foreign_key = ForeignKey(f"{table}.key", ondelete="CASCADE")
    return mapped_column(foreign_key, primary_key=primary_key, index=not primary_key)


# SQLite's INTEGER has 64 bits already, and only that type numbers its own rows.
LONG = BigInteger().with_variant(Integer(), "sqlite")
Key = Annotated[int, mapped_column(primary_key=True)]
LongKey = Annotated[int, mapped_column(LONG, primary_key=True)]
PublicId = Annotated[str, mapped_column(unique=True, default=lambda: secrets.token_hex(8))]
Basis = Annotated[str, mapped_column(server_default="")]
CreatedAt = Annotated[datetime, mapped_column(default=now)]
# A worker may still hold the key of a deleted row, so keys are never reused.
FRESH_KEYS = {"sqlite_autoincrement": True}
CLUSTERED = {"sqlite_with_rowid": False}
