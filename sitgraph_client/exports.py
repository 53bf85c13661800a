"""Where an export goes, and in which format."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal

from sitgraph_client.errors import InvalidInput
from sitgraph_client.values import local_path

Contents = Literal["predictions", "nodes", "labels", "pseudo-labels", "graph"]
Format = Literal["csv", "jsonl", "parquet", "graphml"]
Target = str | os.PathLike[str] | IO[bytes]
_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".graphml": "graphml",
}


def format_of(target: Target, contents: Contents | None, named: Format | None = None) -> Format:
    """By the suffix, unless it is `named`. Without `contents`, any format will do."""
    fitting = {
        suffix: format
        for suffix, format in _BY_SUFFIX.items()
        if contents is None or (format == "graphml") == (contents == "graph")
    }
    if named:
        format = fitting.get(f".{named}")
    elif isinstance(target, str | os.PathLike):
        format = fitting.get(Path(target).suffix.lower())
    else:
        format = next(iter(fitting.values()))
    if not format:
        raise InvalidInput(
            f"Cannot export {contents or 'anything'} as {named or target}. "
            f"Choose one of {', '.join(fitting)}."
        )
    return format


@contextmanager
def whole(target: Target) -> Iterator[IO[bytes]]:
    """A file to write. `target` gets it only if the block succeeds."""
    if not isinstance(target, str | os.PathLike):
        with TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, target)
    elif (path := local_path(target)).exists() and not path.is_file():
        # A device or a pipe must not be replaced.
        with path.open("wb") as device, whole(device) as file:
            yield file
    else:
        with _replacing(path.resolve()) as file:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}. Make it, or choose another.")
    part = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with part.open("xb") as file:
            if path.exists():
                shutil.copymode(path, part)
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
