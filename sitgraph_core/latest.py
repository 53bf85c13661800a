"""A cache of one large thing."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """Unlike `lru_cache`, it lets go of the old value before it builds the new."""

    def __init__(self) -> None:
        self._held: dict[Hashable, T] = {}

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._held:
            self._held.clear()
            self._held[key] = build()
        return self._held[key]
