"""Finding a data set's files among the paths that the user gave."""

import re
from collections.abc import Sequence
from pathlib import Path

from sitgraph.app.datasets.source import Source, SourceFile
from sitgraph.app.errors import NotFound

# What browsers add to a second copy: "cora (1).tgz", "cora-2.tgz", "titleabs.tsv(1).gz".
_COPY_NUMBER = re.compile(r" ?\(\d+\)|[ -]\d+(?=\.|$)")
_SUFFIXES = re.compile(r"(\.(gz|json|tar|tgz|tsv|txt|zip))+$")


def find_files(source: Source, paths: Sequence[Path]) -> list[Path]:
    """A file is taken whatever its name, as the readers go by content. A folder is searched."""
    known = [*source.files, *filter(None, [source.bundle])]
    found = []
    for path in paths:
        if not path.exists():
            raise NotFound(f"{path} does not exist. Check the paths after --from.")
        if path.is_file() or any(_is_unpacked(file, path) for file in known):
            found.append(path)
        else:
            found += _search(source, path)
    return list(dict.fromkeys(found))


def _search(source: Source, folder: Path) -> list[Path]:
    if source.bundle and (bundle := _newest_copy(source.bundle, folder)):
        return [bundle]
    if found := [copy for file in source.files if (copy := _newest_copy(file, folder))]:
        return found
    names = " nor ".join(file.name for file in source.files)
    raise NotFound(f"{folder} has neither {names}. Pass the files themselves to --from.")


def _newest_copy(file: SourceFile, folder: Path) -> Path | None:
    """The newest, as people download a file again when the first copy is broken."""
    copies = [
        path
        for path in folder.iterdir()
        if (path.is_file() and _stem(path.name) == _stem(file.name)) or _is_unpacked(file, path)
    ]
    return max(copies, key=lambda path: (path.stat().st_mtime, path.name), default=None)


def _stem(name: str) -> str:
    return _SUFFIXES.sub("", _COPY_NUMBER.sub("", name.casefold()))


def _is_unpacked(file: SourceFile, folder: Path) -> bool:
    # Unlike exists(), glob passes over a folder that the user may not read.
    return file.landmark is not None and any(folder.glob(file.landmark))
