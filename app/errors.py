"""Refusals. Each message names the cause and the remedy; problems.py turns them into replies."""

from collections.abc import Mapping
from types import MappingProxyType

_MAX_QUOTED = 80


class Refusal(Exception):
    status = 400
    headers: Mapping[str, str] = MappingProxyType({})


class Malformed(Refusal):
    status = 400


class Unauthorized(Refusal):
    status = 401
    headers = MappingProxyType({"WWW-Authenticate": "Bearer"})


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class UnsupportedType(Refusal):
    status = 415


class Invalid(Refusal):
    status = 422


class TooFast(Refusal):
    status = 429

    def __init__(self, message: str, wait_seconds: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(wait_seconds)}


class Unavailable(Refusal):
    status = 503


class DatabaseAway(Unavailable):
    headers = MappingProxyType({"Retry-After": "1"})

    def __init__(self) -> None:
        super().__init__(
            "The database is down or too busy. Try again; with an Idempotency-Key, a write is "
            "safe to repeat."
        )


class Locked(DatabaseAway):
    pass


class DiskFull(Refusal):
    status = 507

    def __init__(self) -> None:
        super().__init__("The disk is full. Nothing was changed. Free some space and try again.")


def quoted(value: str) -> str:
    """A user's value as it appears in a message: escaped, and never long."""
    return repr(value if len(value) <= _MAX_QUOTED else value[:_MAX_QUOTED] + "…")
