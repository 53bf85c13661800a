"""A cache of large things."""

from collections.abc import Callable, Hashable


class Latest[T]:
    """Unlike `lru_cache`, it lets go of old values before it builds the new.

    It holds the latest value, and any before it that fit the `room` beside it.
    """

    def __init__(self, room: int = 0) -> None:
        self._room = room
        self._held: dict[Hashable, tuple[T, int]] = {}

    def clear(self) -> None:
        self._held.clear()

    def get(
        self,
        key: Hashable,
        build: Callable[[], T],
        size: int = 1,
        is_stale: Callable[[T], bool] = lambda _: False,
    ) -> T:
        if key in self._held and is_stale(self._held[key][0]):
            del self._held[key]
        if key not in self._held:
            while self._held and size + sum(each for _, each in self._held.values()) > self._room:
                del self._held[next(iter(self._held))]
            self._held[key] = build(), size
        self._held[key] = self._held.pop(key)
        return self._held[key][0]
