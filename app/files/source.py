"""A file's bytes: decompressed, held to the limits, and readable more than once."""

import gzip
import io
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from compression import zstd
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from sitgraph.app import limits
from sitgraph.app.errors import Malformed, TooLarge

BLOCK_BYTES = 2**18
_GZIP = b"\x1f\x8b"
# A frame, and the skippable frame that pzstd puts first.
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
# Reddit's dumps have windows of 2 GiB.
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
# Small, so that an expansion is measured against what it came from.
_PIECE_BYTES = 2**10
_MAX_EXPANSION, _ALWAYS_SAFE_BYTES = 500, 2**25


class Source:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        self.size = file.seek(0, io.SEEK_END)
        limits.check("file_bytes", self.size, "bytes", name)
        self._magic = next(self._stored(4), b"")
        self.is_compressed = self._magic.startswith((_GZIP, *_ZSTD))
        plain_name = name.lower().removesuffix(".gz").removesuffix(".zst")
        self.suffix = PurePosixPath(plain_name).suffix

    def blocks(self) -> Iterator[bytes]:
        """From the start. Several readers may take turns."""
        size = taken = 0

        def pieces() -> Iterator[bytes]:
            nonlocal taken
            for piece in self._stored(_PIECE_BYTES if self.is_compressed else BLOCK_BYTES):
                taken += len(piece)
                yield piece

        try:
            for block in self._decompressed(pieces()):
                size += len(block)
                self.check_expanded(size, taken)
                yield block
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise self.damaged(error) from None

    def open(self) -> io.BufferedReader:
        return stream(self.blocks())

    def seekable(self) -> BinaryIO:
        """For formats that keep their index at the end."""
        if not self.is_compressed:
            return self.file
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copy.close)
        copy.writelines(self.blocks())
        return copy

    def check_expanded(self, size: int, taken: int | None = None) -> None:
        """`size` came out of the file's first `taken` bytes, or out of all."""
        limits.check("file_bytes", size, "bytes", f"{self.name}, decompressed,")
        if size > max(_ALWAYS_SAFE_BYTES, _MAX_EXPANSION * (taken or self.size)):
            raise TooLarge(
                f"{self.name} is over the limit of {_MAX_EXPANSION} times its size when "
                "decompressed. Send it as a text file that is not compressed."
            )

    def damaged(self, cause: object) -> Malformed:
        reason = str(cause).strip().partition("\n")[0][:200].rstrip(".")
        return Malformed(f"{self.name} is damaged or cut short: {reason}. Save or copy it again.")

    def _stored(self, piece_bytes: int) -> Iterator[bytes]:
        for position in range(0, self.size, piece_bytes):
            self.file.seek(position)
            yield self.file.read(piece_bytes)

    def _decompressed(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        if not self.is_compressed:
            return pieces
        file = (
            gzip.GzipFile(fileobj=stream(pieces))
            if self._magic.startswith(_GZIP)
            else zstd.ZstdFile(stream(pieces), options=_ZSTD_OPTIONS)
        )
        return iter(lambda: file.read(BLOCK_BYTES), b"")


def stream(blocks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Blocks(blocks), BLOCK_BYTES)


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
