"""The drill's outcome, as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

_SHOWN_VIOLATIONS = 5


@dataclass
class Report:
    # By kind of fault: for each that landed, the time from taking aim to the recovery.
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    misses: Counter[str] = field(default_factory=Counter)
    totals: dict[str, int] = field(default_factory=dict)
    checks: dict[str, list[str]] = field(default_factory=dict)

    @property
    def landed(self) -> int:
        return sum(map(len, self.seconds.values()))

    @property
    def violations(self) -> dict[str, list[str]]:
        return {check: found for check, found in self.checks.items() if found}

    def __str__(self) -> str:
        faults = (
            (kind, len(times), self.misses[kind], f"{median(times):.1f}", f"{max(times):.1f}")
            for kind, times in sorted(self.seconds.items())
        )
        checks = ((check, len(found)) for check, found in self.checks.items())
        details = (
            "\n  ".join([f"VIOLATED: {check}", *found[:_SHOWN_VIOLATIONS]])
            for check, found in self.violations.items()
        )
        return "\n\n".join(
            [
                _table(("Fault", "Landed", "Missed", "Median s", "Longest s"), faults),
                _table(("Total", ""), self.totals.items()),
                _table(("Check", "Violations"), checks),
                *details,
                f"{'FAILED' if self.violations else 'Passed'}, with {self.landed} faults.",
            ]
        )


def _table(head: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    lines = [list(map(str, row)) for row in (head, *rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, others, strict=True)]).rstrip()
        for name, *cells in lines
    )
