"""A progress bar on standard error."""

import shutil
import sys
from typing import Self

from sitgraph_client.replies import PendingJob

_BAR_WIDTH = 20


class ProgressBar:
    """In a terminal or a notebook it is redrawn. A log gets a line for each phase."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._shown = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._redraws and self._shown:
            self._draw("")

    def show(self, job: PendingJob) -> None:
        phase = "waiting for a worker" if job["waiting_for"] else job["phase"] or job["status"]
        stage = f"{job['kind']}: {phase}"
        if self._redraws:
            bar = ("#" * round(job["progress"] * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
            left = "" if job["seconds_left"] is None else f", {job['seconds_left']:.0f} s left"
            line = f"[{bar}] {job['progress']:4.0%} {stage}{left}"
            self._draw(line[: shutil.get_terminal_size().columns - 1])
        elif stage != self._shown:
            self._shown = stage
            print(stage, file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        print(
            "\r" + line.ljust(len(self._shown)),
            end="" if line else "\r",
            file=sys.stderr,
            flush=True,
        )
        self._shown = line
