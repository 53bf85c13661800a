"""A row of the table, and keeping the table in the manual."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_PAGE = Path("docs/speed.md")
_TABLE = re.compile(r"(?<=<!-- make bench -->\n).*?(?=<!-- end -->)", re.DOTALL)


class Figure(NamedTuple):
    """`met` is None where there is no target."""

    measure: str
    peer: str
    ours: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.met]
        return f"| {self.measure} | {self.peer} | {self.ours} | {self.target} | {verdict} |"


def publish(figures: Iterable[Figure], hardware: str) -> None:
    header = ["| Measure | Peer or limit | SIT-Graph | Target | Met |", "|---" * 5 + "|"]
    table = "\n".join([hardware, "", *header, *map(str, figures), ""])
    _PAGE.write_text(_TABLE.sub(lambda _: table, _PAGE.read_text()))


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
