"""Refusals. Each message names the cause and the remedy; problems.py turns them into replies."""

_MAX_QUOTED = 80


class Refusal(Exception):
    status = 400


class Malformed(Refusal):
    status = 400


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class UnsupportedType(Refusal):
    status = 415


class Invalid(Refusal):
    status = 422


class Unavailable(Refusal):
    status = 503


def quoted(value: str) -> str:
    """A user's value as it appears in a message: escaped, and never long."""
    return repr(value if len(value) <= _MAX_QUOTED else value[:_MAX_QUOTED] + "…")
