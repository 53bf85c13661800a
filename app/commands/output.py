"""What a command prints: tables for people or JSON for scripts, and remarks on standard error."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from sitgraph.app.errors import Refusal

TABLE_ROWS = 50
_MAX_CELL_CHARACTERS, _UNBOUNDED_WIDTH = 1000, 100_000
# Controls start a terminal's escapes, and the others reorder the line around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_BREAKS = re.compile("[\t\n\r\u2028\u2029]+")


def safe(text: object) -> str:
    """One line that a terminal shows and does not obey."""
    line = _LINE_BREAKS.sub(" ", str(text))
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def in_options(message: str) -> str:
    """The server speaks of a form's fields, which are options here."""
    return re.sub(r"\bin the form field `(\w+)`", lambda found: f"with {flag(found[1])}", message)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def note(text: str) -> None:
    print(safe(text), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def moment(time: str | None) -> str | None:
    return time and f"{time[:10]} {time[11:19]} UTC"


def pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refusal(f"{question} There is no terminal to ask on, so add --yes.")
    print(f"{safe(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refusal("Nothing was changed.")


class Output:
    """A command says everything both ways, and one of them is printed."""

    def __init__(self, *, as_json: bool) -> None:
        self.as_json, self._is_cut_short = as_json, False

    def json(self, reply: Any) -> None:
        if self.as_json:
            print(json.dumps(reply), flush=True)

    def line(self, text: str = "") -> None:
        if not self.as_json:
            print(safe(text), flush=True)

    def facts(self, facts: Mapping[str, object]) -> None:
        """Those that are not empty."""
        self.table((), [(name, fact) for name, fact in facts.items() if fact not in (None, "")])

    def first[T](self, items: Iterable[T], limit: int | None) -> list[T]:
        """Without a `limit`, a script gets them all, and a person a screenful."""
        if limit or self.as_json:
            return list(islice(items, limit))
        taken = list(islice(items, TABLE_ROWS + 1))
        self._is_cut_short = len(taken) > TABLE_ROWS
        return taken[:TABLE_ROWS]

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Only a terminal gets wrapped cells, so that elsewhere a row is a line."""
        if self.as_json:
            return
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        is_terminal = sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if is_terminal else _UNBOUNDED_WIDTH
        table = Table(box=None, show_header=bool(header), pad_edge=False)
        cells = [[Text(_cell(value)) for value in row] for row in rows]
        # An id that is split is hard to copy, but a long one would crowd out all the rest.
        ids_fit = all(row[0].cell_len <= width // 3 for row in cells)
        for name in header or [""] * max(map(len, cells), default=0):
            table.add_column(name, overflow="fold", no_wrap=ids_fit and name in ("id", "node"))
        for row in cells:
            table.add_row(*row)
        for segments in Console(width=width, height=1).render_lines(table, pad=False):
            print("".join(segment.text for segment in segments).rstrip())
        sys.stdout.flush()
        if self._is_cut_short:
            note(f"These are the first {TABLE_ROWS}. --limit or --json gives more.")


def _cell(value: object) -> str:
    text = "-" if value is None else str(value)
    return safe(text[:_MAX_CELL_CHARACTERS]) + "…" * (len(text) > _MAX_CELL_CHARACTERS)
