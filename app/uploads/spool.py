"""Checked rows, kept until they are stored."""

import pickle
from collections.abc import Iterator
from typing import IO


class Spool[T]:
    """A list of blocks, in memory or in a temporary `file` that several spools may share."""

    def __init__(self, file: IO[bytes] | None) -> None:
        self._file = file
        self._blocks: list[T] = []
        self._offsets: list[int] = []

    def append(self, block: T) -> None:
        if self._file:
            self._offsets.append(self._file.seek(0, 2))
            pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
        else:
            self._blocks.append(block)

    def __len__(self) -> int:
        return len(self._blocks) + len(self._offsets)

    def __getitem__(self, position: int) -> T:
        if not self._file:
            return self._blocks[position]
        self._file.seek(self._offsets[position])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[T]:
        return (self[position] for position in range(len(self)))
