"""A file's bytes as text."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain

from sitgraph.app import limits
from sitgraph.app.errors import Malformed
from sitgraph.app.files.encodings import guessed_encoding, marked_encoding, stated_encoding
from sitgraph.app.files.source import BLOCK_BYTES, Source


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source, self.name = source, source.name
        self._encoding = stated_encoding(encoding) if encoding else marked_encoding(source)

    def blocks(self) -> Iterator[str]:
        line, bom = 1, "\ufeff"
        try:
            for text in self._decoded():
                yield text.removeprefix(bom)
                line, bom = line + text.count("\n"), ""
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise Malformed(
                f"{self.name} line {line} is not {str(self._encoding).upper()}. Save the file as "
                "CSV UTF-8, or give its `encoding`."
            ) from None

    def _decoded(self) -> Iterator[str]:
        """The guess waits until there is more than ASCII, so that a large file opens at once."""
        blocks = iter(partial(self.source.open().read, BLOCK_BYTES), b"")
        for block in blocks:
            if self._encoding or not block.isascii():
                self._encoding = self._encoding or guessed_encoding(self.source)
                yield from codecs.iterdecode(chain([block], blocks), self._encoding)
            else:
                yield block.decode("ascii")

    def lines(self, newline: str | None = None) -> Iterator[list[str]]:
        """Whole lines with their ends, a block at a time. `newline` is as for `open`."""
        rest = ""
        for block in self.blocks():
            # A CR at the very end may be half of a CRLF.
            if end := max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1:
                yield io.StringIO(rest + block[:end], newline).readlines()
                rest = ""
            rest += block[end:]
            limits.check("row_bytes", len(rest), "bytes", f"A line of {self.name}")
        if rest:
            yield io.StringIO(rest, newline).readlines()
