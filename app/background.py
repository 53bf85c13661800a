"""Chores that repeat in a thread of their own, and outlast whatever goes wrong in them."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

logger = logging.getLogger(__name__)


class Persistence:
    """Swallows a failure, and logs only the first of a run of them."""

    def __init__(self, name: str) -> None:
        self._name, self.failing = name, False

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            if not self.failing:
                logger.warning("%s failed, and will be tried again", self._name, exc_info=True)
            self.failing = True
        else:
            self.failing = False


@contextmanager
def repeating(
    name: str,
    chore: Callable[[], object],
    seconds: float,
    wake: threading.Event | None = None,
    *,
    at_once: bool = True,
) -> Iterator[None]:
    """Do `chore` after each pause, which `wake` cuts short, and by default `at_once` too."""
    done, woken, persistence = threading.Event(), wake or threading.Event(), Persistence(name)

    def repeat() -> None:
        done.wait(0 if at_once else seconds)
        while not done.is_set():
            with persistence.attempt():
                chore()
            woken.wait(seconds)
            woken.clear()

    thread = threading.Thread(target=copy_context().run, args=(repeat,), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        woken.set()
        thread.join()
