"""Reading an archive's members in place, as their names may not be legal on the user's disk."""

import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

Members = Iterator[tuple[PurePosixPath, IO[bytes]]]


def members(path: Path) -> Members:
    """The files of a tar, a zip or an unpacked folder. Each is readable until the next is taken."""
    if path.is_dir():
        return _folder_members(path)
    return _zip_members(path) if zipfile.is_zipfile(path) else tar_members(path)


def tar_members(path: Path) -> Members:
    # Stream mode ("r|*") would take some truncated files for whole ones.
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name), file
        # gzip verifies its checksum only at the very end.
        while archive.fileobj and archive.fileobj.read(2**20):
            pass


def _zip_members(path: Path) -> Members:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as file:
                    yield PurePosixPath(member.filename), file


def _folder_members(folder: Path) -> Members:
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                yield PurePosixPath(path.relative_to(folder).as_posix()), file
