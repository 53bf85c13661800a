"""Stepping through JSON that is too large to hold. The json module parses each record."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sitgraph.app import limits
from sitgraph.app.errors import Malformed
from sitgraph.app.files.text import Text

# Files joined end to end have a BOM in the middle.
_SPACE = re.compile("[ \t\r\n\ufeff]*")
# A value or a fault this near the end of what has been read may look otherwise with the rest.
_MARGIN = 32
# Python writes NaN, which JSON does not have.
DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class JsonStream:
    def __init__(self, text: Text) -> None:
        self._name, self._blocks = text.name, text.blocks()
        self._buffer, self._at, self._dropped = "", 0, 0
        self._line, self._counted = 1, 0

    @property
    def position(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not a space. It is empty at the end."""
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._at = space.end()
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
                if end + _MARGIN < len(self._buffer) or not self._read_more():
                    break
            except json.JSONDecodeError as error:
                is_cut = error.pos + _MARGIN > len(self._buffer) or "Unterminated" in error.msg
                if not (is_cut and self._read_more()):
                    self._at = error.pos
                    raise self._malformed(error.msg.removesuffix(" at")) from None
            except RecursionError:
                self._check_nesting(limits.limit("nesting") + 1)
            except ValueError:
                raise self._malformed("A number has thousands of digits") from None
        # Few records have enough brackets to be worth a walk.
        brackets = self._buffer.count("{", self._at, end) + self._buffer.count("[", self._at, end)
        if brackets > limits.limit("nesting"):
            self._check_nesting(depth(value))
        self._at = end
        return value

    def items(self) -> Iterator[Any]:
        """Of the list that comes next."""
        return (self.value() for _ in self._between("[", "]"))

    def keys(self) -> Iterator[str]:
        """Of the object that comes next. The caller reads each one's value."""
        for _ in self._between("{", "}"):
            if self.peek() != '"':
                raise self._malformed("Expecting a name in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._malformed(f"Expecting {mark!r}")
        self._at += 1

    def _read_more(self) -> bool:
        unread = len(self._buffer) - self._at
        limits.check("row_bytes", unread, "bytes", f"The record at {self._name} line {self.line}")
        more = ""
        # Doubling keeps a long record from being parsed once for each block.
        for block in self._blocks:
            more += block
            if len(more) > min(unread, limits.limit("row_bytes") - unread):
                break
        if more:
            self._dropped += self._at
            self._buffer, self._at, self._counted = self._buffer[self._at :] + more, 0, 0
        return bool(more)

    def _check_nesting(self, levels: int) -> None:
        limits.check("nesting", levels, "levels of nesting", f"{self._name} line {self.line}")

    def _malformed(self, cause: str) -> Malformed:
        return Malformed(
            f"{self._name} line {self.line} is not valid JSON: {cause}. Correct it, or if the file "
            "is cut short, copy it again."
        )


def depth(value: Any) -> int:
    levels, values = 0, [value]
    while nested := [inner for inner in values if isinstance(inner, dict | list)]:
        levels += 1
        values = [
            item
            for inner in nested
            for item in (inner.values() if isinstance(inner, dict) else inner)
        ]
    return levels
