"""A file's bytes as text."""

import codecs
import io
from collections.abc import Iterator

from sitgraph.app import limits
from sitgraph.app.errors import Malformed
from sitgraph.app.files.encodings import detected_encoding, stated_encoding
from sitgraph.app.files.source import BLOCK_BYTES, Source


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source, self.name = source, source.name
        self.encoding = stated_encoding(encoding) if encoding else detected_encoding(source)

    def blocks(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        file, line, bom = self.source.open(), 1, "\ufeff"
        try:
            while block := file.read(BLOCK_BYTES):
                text, bom = decoder.decode(block).removeprefix(bom), ""
                yield text
                line += text.count("\n")
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise Malformed(
                f"{self.name} line {line} is not {self.encoding.upper()}. Save the file as CSV "
                "UTF-8, or give its `encoding`."
            ) from None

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
