"""ogbn-arxiv: OGB's graph, joined on paper id to its table of titles and abstracts."""

import csv
import gzip
import io
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sitgraph.app.datasets.archives import members, tar_members
from sitgraph.app.datasets.arxiv_categories import CATEGORIES
from sitgraph.app.datasets.faults import FileFault, reading
from sitgraph.app.datasets.graph import Graph, node_text
from sitgraph.app.datasets.source import Expected, Source, SourceFile

_EDGES = "edge.csv.gz"
_LABELS = "node-label.csv.gz"
_PAPERS = "nodeidx2paperid.csv.gz"
_CLASSES = "labelidx2arxivcategeory.csv.gz"  # OGB spells it so.
_TABLES = (_EDGES, _LABELS, _PAPERS, _CLASSES)


def read_arxiv(paths: Sequence[Path]) -> Graph:
    graph_file, text_file = _sort_files(paths)
    with reading(graph_file):
        tables = _tables(graph_file)
        names = {
            index: CATEGORIES[category.split()[-1]]
            for index, category in _mapping(tables[_CLASSES]).items()
        }
        labels = [names[int(index)] for index in tables[_LABELS].split()]
        paper_by_node = _mapping(tables[_PAPERS])
        papers = [int(paper_by_node[node]) for node in range(len(labels))]
        links = np.loadtxt(
            io.BytesIO(tables[_EDGES]), dtype=np.int64, delimiter=",", usecols=(0, 1), ndmin=2
        )
    with reading(text_file):
        text_by_paper = _texts(text_file, set(papers))
    return Graph(
        ids=[str(node) for node in range(len(labels))],
        texts=[text_by_paper.get(paper, "") for paper in papers],
        labels=labels,
        links=links,
        directed=True,
        graph_file=graph_file,
        text_file=text_file,
    )


def _sort_files(paths: Sequence[Path]) -> tuple[Path, Path]:
    """The graph and the text. A broken zip is known only by its suffix."""
    graphs = [p for p in paths if p.is_dir() or p.suffix == ".zip" or zipfile.is_zipfile(p)]
    texts = [path for path in paths if path not in graphs]
    for found, name in ((graphs, "arxiv.zip"), (texts, "titleabs.tsv.gz")):
        if not found:
            raise FileFault(paths, f"{name} is missing")
    return graphs[0], texts[0]


def _tables(path: Path) -> dict[str, bytes]:
    tables = {
        member.name: gzip.decompress(file.read())
        for member, file in members(path)
        if member.name in _TABLES
    }
    for name in _TABLES:
        if not tables.get(name):
            raise FileFault([path], f"the file `{name}` of arxiv.zip is missing or empty")
    return tables


def _mapping(table: bytes) -> dict[int, str]:
    _header, *rows = csv.reader(table.decode().splitlines())
    return {int(index): value for index, value in rows}


def _texts(path: Path, papers: set[int]) -> dict[int, str]:
    texts = {}
    for line in _lines(path):
        # Not the csv module: the file quotes nothing, and some titles open a quote.
        paper, _, rest = line.decode("utf-8-sig", errors="replace").partition("\t")
        if paper.strip().isdecimal() and int(paper) in papers:
            title, _, abstract = rest.partition("\t")
            texts[int(paper)] = node_text(title, abstract)
    return texts


def _lines(path: Path) -> Iterator[bytes]:
    """A tar read as plain gzip would lose its first paper to the tar's header."""
    if tarfile.is_tarfile(path):
        for _, file in tar_members(path):
            yield from file
    else:
        with path.open("rb") if path.suffix == ".tsv" else gzip.open(path) as table:
            yield from table


ARXIV = Source(
    name="arxiv",
    title="ogbn-arxiv",
    credit="Hu et al. (2020), the Open Graph Benchmark, from the Microsoft Academic Graph. The "
    "papers' authors and arXiv's moderators chose the categories.",
    licence="ODC-BY.",
    contents="Ids are OGB's node indices, and the text is the title and abstract. An edge runs "
    "from the citing paper to the cited one.",
    files=(
        SourceFile(
            "arxiv.zip",
            "https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip",
            f"raw/{_EDGES}",
        ),
        SourceFile(
            "titleabs.tsv.gz", "https://snap.stanford.edu/ogb/data/misc/ogbn_arxiv/titleabs.tsv.gz"
        ),
    ),
    expected=Expected(nodes=169_343, classes=40, links=1_166_243),
    read=read_arxiv,
)
