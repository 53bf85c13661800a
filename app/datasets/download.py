"""Fetching a file, which gets its name only once it is whole."""

import tempfile
from pathlib import Path

import httpx
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from sitgraph.app.datasets.source import SourceFile
from sitgraph.app.errors import Refusal
from sitgraph.app.terminal import terminal

_TIMEOUT_SECONDS = 60


class DownloadFailed(Refusal):
    def __init__(self, file: SourceFile, cause: str) -> None:
        super().__init__(
            f"cannot download {file.name} from {file.url}: {cause}. Try again, or download the "
            "files yourself and pass them to --from."
        )


def download(file: SourceFile, folder: Path) -> Path:
    path = folder / file.name
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        partial = Path(scratch, file.name)
        try:
            _stream(file, partial)
        except httpx.HTTPError as error:
            detail = " ".join(str(error).split()).rstrip(".")
            raise DownloadFailed(file, f"the connection failed ({detail})") from None
        return partial.replace(path)


def _stream(file: SourceFile, path: Path) -> None:
    # Some servers call a .gz file gzip-encoded, so the bytes are asked for and kept as they are.
    headers = {"Accept-Encoding": "identity"}
    with httpx.stream(
        "GET", file.url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
    ) as reply:
        if reply.status_code != httpx.codes.OK:
            raise DownloadFailed(file, f"HTTP {reply.status_code} {reply.reason_phrase}".strip())
        if reply.headers.get("Content-Type", "").startswith("text/html"):
            raise DownloadFailed(file, "the server sent a web page, not the data")
        size = int(reply.headers.get("Content-Length", 0)) or None
        columns = "{task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn()
        with Progress(*columns, console=terminal) as bars, path.open("wb") as output:
            bar = bars.add_task(file.name, total=size)
            for chunk in reply.iter_raw():
                bars.advance(bar, output.write(chunk))
