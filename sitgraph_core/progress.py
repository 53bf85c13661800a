"""How far a long computation has come, and how long it has left."""

import time
from collections.abc import Callable

Listener = Callable[[str, float, float | None], None]


class Progress:
    """Counts work for `listener(phase, fraction, seconds_left)`, which may raise to cancel."""

    def __init__(self, listener: Listener = lambda *_: None) -> None:
        self._listener = listener
        self.expect(0)

    def expect(self, work: float) -> None:
        """Start counting towards `work`, in any unit that is proportional to time."""
        self._total, self.done, self._started = work, 0.0, time.monotonic()

    def advance(self, phase: str, work: float = 0) -> None:
        self.done += work
        if not self.done or not self._total:
            self._listener(phase, 0.0, None)
            return
        fraction = min(1.0, self.done / self._total)
        self._listener(phase, fraction, (time.monotonic() - self._started) * (1 / fraction - 1))
