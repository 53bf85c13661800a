"""What is wrong with an input file. The remedy depends on who fetched it, so it is added later."""

import gzip
import json
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sitgraph.app.errors import quoted

_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    json.JSONDecodeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_OTHER_LAYOUT = (AttributeError, LookupError, OverflowError, RuntimeError, TypeError, ValueError)


class FileFault(Exception):
    def __init__(self, paths: Sequence[Path], cause: str) -> None:
        self.paths = list(dict.fromkeys(paths))
        super().__init__(f"{' and '.join(map(str, self.paths))}: {cause}.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames `path` for whatever a parser raises."""
    try:
        yield
    except _DAMAGE as error:
        cause = "a web page, not the data" if _is_page(path) else "cut short or of another format"
        raise FileFault([path], f"it is {cause}") from error
    except _OTHER_LAYOUT as error:
        detail = f"{type(error).__name__}: {quoted(str(error))}"
        raise FileFault([path], f"it does not have the published layout ({detail})") from error


def _is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(256).lstrip().startswith(b"<")
