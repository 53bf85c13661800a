"""What an upload holds, the same whether it came as JSON or as files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from sitgraph.app.errors import Invalid
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.uploads.schemas import Report

# Source, target, weight and kind.
EdgeRow = tuple[str, str, float | None, str | None]
# Takes a row's place and perhaps a field, and names them as the user's own file or body does.
Where = Callable[..., str]

_MAX_LISTED_PROBLEMS = 20


@dataclass(frozen=True)
class Rows[T]:
    """Some thousands of items, each sound in itself."""

    items: Sequence[T]
    places: Sequence[int]
    where: Where


class Findings:
    """The report as it grows. The first problem refuses the upload, except in a dry run."""

    def __init__(self, *, is_dry_run: bool = False) -> None:
        self.report, self.is_dry_run = Report(), is_dry_run
        self._pending: list[tuple[int, str]] = []

    def note(self, place: int, problem: str) -> None:
        """Several checks look at the same rows, so a problem waits to be put in their order."""
        self._pending.append((place, problem))

    def settle(self) -> None:
        problems = [problem for _, problem in sorted(self._pending, key=lambda found: found[0])]
        self._pending.clear()
        if problems and not self.is_dry_run:
            raise Invalid(problems[0])
        self.report.problem_count += len(problems)
        self.report.problems += problems[: _MAX_LISTED_PROBLEMS - len(self.report.problems)]

    def problem(self, problem: str) -> None:
        """One that belongs to no row."""
        self.settle()
        self.note(0, problem)
        self.settle()


class Content(Protocol):
    """Each method is called once, in this order. Rows with a problem are noted and left out."""

    findings: Findings
    # Exports overlap and name posts that they lack. In a program's JSON, either is a fault.
    is_export: bool
    # What a preset put before the ids, which the user's other files may lack.
    id_prefixes: tuple[str, ...]

    def nodes(self, is_class: Callable[[str], bool] | None) -> Iterator[Rows[NodeCreate]]:
        """`is_class` is None unless the classes are given."""

    def edges(self) -> Iterator[Rows[EdgeRow]]: ...

    def engagements(self) -> Iterator[Rows[tuple[str, str]]]:
        """User and node."""

    def labels(self, is_class: Callable[[str], bool] | None) -> Iterator[Rows[tuple[str, str]]]:
        """Node and label."""

    def pairs(self) -> Iterator[Rows[tuple[str, str, str]]]:
        """Source, target and label."""


def each_settled[T](batches: Iterator[Rows[T]], findings: Findings) -> Iterator[Rows[T]]:
    for rows in batches:
        if rows.items:
            yield rows
        findings.settle()
    findings.settle()
