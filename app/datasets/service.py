"""Fetch or find a data set's files, check them, and write the graph folder."""

from collections.abc import Sequence
from pathlib import Path

from sitgraph.app.datasets.arxiv import ARXIV
from sitgraph.app.datasets.checks import check
from sitgraph.app.datasets.cora import CORA
from sitgraph.app.datasets.download import download
from sitgraph.app.datasets.faults import FileFault
from sitgraph.app.datasets.folder import require_vacant, summary, write_folder
from sitgraph.app.datasets.local_files import find_files
from sitgraph.app.datasets.source import Source
from sitgraph.app.datasets.wiki_cs import WIKI_CS
from sitgraph.app.errors import Invalid
from sitgraph.app.terminal import terminal

SOURCES = {source.name: source for source in (CORA, WIKI_CS, ARXIV)}


def get_dataset(source: Source, out: Path, given: Sequence[Path] = ()) -> None:
    """Downloads the files unless some are `given`, and keeps the downloads until it succeeds."""
    require_vacant(out)
    if given:
        paths = find_files(source, given)
    else:
        cache = Path.home() / ".cache" / "sitgraph" / source.name
        paths = [download(file, cache) for file in source.files]
    terminal.print(f"Reading {' and '.join(map(str, paths))}")
    try:
        graph = source.read(paths)
        check(graph, source.expected)
    except FileFault as fault:
        remedy = _remedy_for_given(source) if given else _remedy_for_downloaded(fault)
        raise Invalid(f"{fault} {remedy}") from None
    write_folder(out, source, graph)
    if not given:
        for path in paths:
            path.unlink(missing_ok=True)
    terminal.print(f"Wrote {out}: {summary(graph)}.")


def _remedy_for_given(source: Source) -> str:
    return f"Pass --from whole copies of {' and '.join(file.url for file in source.files)}"


def _remedy_for_downloaded(fault: FileFault) -> str:
    files = "that file" if len(fault.paths) == 1 else "those files"
    return f"Delete {files} and try again, or pass other copies to --from."
