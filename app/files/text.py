"""A file's bytes as text."""

import codecs
import io
from collections.abc import Iterator

import chardet

from sitgraph.app import limits
from sitgraph.app.errors import Malformed
from sitgraph.app.files.source import BLOCK_BYTES, Source

_SAMPLE_BYTES = 2**16


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source, self.name = source, source.name
        self.encoding = encoding or chardet.detect(source.open().read(_SAMPLE_BYTES))["encoding"]
        if self.encoding in (None, "ascii"):
            self.encoding = "utf-8"

    def blocks(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        file, line = self.source.open(), 1
        try:
            while block := file.read(BLOCK_BYTES):
                text = decoder.decode(block)
                yield text
                line += text.count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise Malformed(
                f"{self.name} line {line} is not {self.encoding.upper()}. Save the file as CSV UTF-8."
            ) from None

    def lines(self, newline: str | None = None) -> Iterator[list[str]]:
        """Whole lines with their ends, a block at a time. `newline` is as for `open`."""
        rest = ""
        for block in self.blocks():
            rest += block
            # A CR at the very end may be half of a CRLF.
            end = max(rest.rfind("\n"), rest.rfind("\r", 0, -1)) + 1
            if end:
                yield io.StringIO(rest[:end], newline).readlines()
                rest = rest[end:]
            limits.check("row_bytes", len(rest), "bytes", f"A line of {self.name}")
        if rest:
            yield io.StringIO(rest, newline).readlines()
