"""Batches of similar length, so that little work goes into padding."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_halvings = ContextVar("halvings", default=0)


@contextmanager
def halved(times: int) -> Iterator[None]:
    """Make every model's batches smaller, which saves memory and changes only the rounding."""
    previous = _halvings.set(times)
    try:
        yield
    finally:
        _halvings.reset(previous)


def length_sorted_batches(lengths: Sequence[int], max_tokens: int) -> list[list[int]]:
    """Group the positions of `lengths`, longest first, into batches of `max_tokens` when padded."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    batches = []
    start = 0
    while start < len(order):
        fitting = min(len(order), max_tokens // max(1, lengths[order[start]]))
        size = max(1, fitting >> _halvings.get())
        batches.append(order[start : start + size])
        start += size
    return batches
