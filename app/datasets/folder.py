"""Writing a graph folder, whole or not at all."""

import csv
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from sitgraph.app.datasets.graph import Graph
from sitgraph.app.datasets.source import Source
from sitgraph.app.errors import Conflict, Refusal


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} exists and is not an empty folder. Choose another with --out.")


def write_folder(folder: Path, source: Source, graph: Graph) -> None:
    require_vacant(folder)
    # An existing folder is filled, not replaced: it may be a mount, or a shell may be in it.
    exists = folder.exists()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        place = folder if exists else folder.parent
        with tempfile.TemporaryDirectory(prefix=".sitgraph-", dir=place) as scratch:
            draft = Path(scratch, "graph")
            _write_files(draft, source, graph)
            if exists:
                # Nothing takes a folder for a graph until it has nodes.csv.
                for name in ("SOURCE.md", "edges.csv", "nodes.csv"):
                    (draft / name).rename(folder / name)
            else:
                draft.rename(folder)
    except OSError as error:
        raise Refusal(
            f"cannot write {folder}: {error.strerror}. Choose another place with --out."
        ) from None


def summary(graph: Graph) -> str:
    return (
        f"{len(graph.ids):,} nodes ({graph.texts.count(''):,} without text), "
        f"{len(graph.edges):,} edges, {len(set(graph.labels))} classes"
    )


def _write_files(folder: Path, source: Source, graph: Graph) -> None:
    folder.mkdir()
    nodes = zip(graph.ids, graph.texts, graph.labels, strict=True)
    _write_csv(folder / "nodes.csv", ("id", "text", "label"), nodes)
    ends = (map(graph.ids.__getitem__, column) for column in graph.edges.T)
    _write_csv(folder / "edges.csv", ("source", "target"), zip(*ends, strict=True))
    (folder / "SOURCE.md").write_text(_description(source, graph), encoding="utf-8")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def _description(source: Source, graph: Graph) -> str:
    addresses = " and ".join(file.url for file in source.files)
    if source.bundle:
        addresses += f", or both in {source.bundle.url}"
    inputs = dict.fromkeys(path.resolve().name for path in (graph.graph_file, graph.text_file))
    return (
        f"# {source.title}\n\n{source.contents}\n\n"
        f"- Credit: {source.credit}\n"
        f"- Licence: {source.licence}\n"
        f"- Published at: {addresses}\n"
        f"- Converted by `sitgraph datasets get {source.name}` from {' and '.join(inputs)}.\n"
        f"- Counts: {summary(graph)}. The source lists {len(graph.links):,} links; self-loops and "
        "repeats are left out.\n"
    )
