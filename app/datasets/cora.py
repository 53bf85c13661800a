"""Cora: the LINQS graph, joined on paper id to the text in McCallum's archive."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from sitgraph.app.datasets.archives import members
from sitgraph.app.datasets.faults import FileFault, reading
from sitgraph.app.datasets.graph import Graph, node_text
from sitgraph.app.datasets.source import Expected, Source, SourceFile

_TABLES = {"cora.content": "cora.tgz", "cora.cites": "cora.tgz", "papers": "cora-classify.tar.gz"}
_FIELD = re.compile(r"^(Title|Abstract):[ \t]*(\S.*)", re.MULTILINE)


class _Table(NamedTuple):
    archive: Path
    lines: list[str]


class _Extraction(NamedTuple):
    title: str = ""
    abstract: str = ""


def read_cora(paths: Sequence[Path]) -> Graph:
    tables, extractions = _scan(paths)
    content, cites, papers = (tables[name] for name in _TABLES)
    with reading(content.archive):
        rows = [(line.split(maxsplit=1)[0], line.rsplit(maxsplit=1)[1]) for line in content.lines]
    ids = [paper for paper, _ in rows]
    position = {paper: number for number, paper in enumerate(ids)}
    with reading(cites.archive):
        citations = [(citing, cited) for cited, citing in map(str.split, cites.lines)]
    if unknown := {paper for citation in citations for paper in citation} - set(ids):
        raise FileFault(
            [cites.archive], f"cora.content lacks {len(unknown):,} of the papers in cora.cites"
        )
    links = [(position[citing], position[cited]) for citing, cited in citations]
    return Graph(
        ids=ids,
        texts=_texts(ids, papers.lines, extractions),
        labels=[label.replace("_", " ") for _, label in rows],
        links=np.array(links, dtype=np.int64).reshape(-1, 2),
        directed=True,
        graph_file=content.archive,
        text_file=papers.archive,
    )


def _scan(paths: Sequence[Path]) -> tuple[dict[str, _Table], dict[str, _Extraction]]:
    """Keeps every title and abstract, as the table that says which are needed may come last."""
    tables, extractions = {}, {}
    for path in paths:
        with reading(path):
            for member, file in members(path):
                if member.parent.name == "extractions":
                    extractions[_file_key(member.name)] = _extraction(_decoded(file))
                elif member.name in _TABLES:
                    lines = [line for line in _decoded(file).split("\n") if line.strip()]
                    tables[member.name] = _Table(path, lines)
    for table, archive in _TABLES.items():
        if table not in tables:
            raise FileFault(paths, f"the file `{table}` of {archive} is missing")
    return tables, extractions


def _decoded(file: IO[bytes]) -> str:
    return file.read().decode("utf-8-sig", errors="replace")


def _file_key(name: str) -> str:
    """`papers` has a few names in the wrong case, and unpacking on Windows replaces colons."""
    return name.strip().casefold().replace(":", "_")


def _extraction(text: str) -> _Extraction:
    first = dict(reversed(_FIELD.findall(text)))
    return _Extraction(first.get("Title", ""), first.get("Abstract", ""))


def _texts(ids: list[str], papers: list[str], extractions: dict[str, _Extraction]) -> list[str]:
    """A paper may have several copies. The most complete wins, and then the last, as in TAPE."""
    copies = defaultdict(list)
    for line in reversed(papers):
        paper, _, rest = line.partition("\t")
        if extraction := extractions.get(_file_key(rest.partition("\t")[0])):
            copies[paper.strip()].append(extraction)

    def completeness(copy: _Extraction) -> tuple[bool, bool]:
        return bool(copy.abstract), bool(copy.title)

    best = (max(copies[paper], key=completeness, default=_Extraction()) for paper in ids)
    return [node_text(*copy) for copy in best]


CORA = Source(
    name="cora",
    title="Cora",
    credit="McCallum, Nigam, Rennie and Seymore (2000), who collected and labelled the papers; "
    "Sen et al. (2008), who chose this subset.",
    licence="none is stated.",
    contents="Ids are Cora's paper ids, and the text is the title and abstract. An edge runs from "
    "the citing paper to the cited one.",
    files=(
        SourceFile(
            "cora.tgz", "https://linqs-data.soe.ucsc.edu/public/lbc/cora.tgz", "cora.content"
        ),
        SourceFile(
            "cora-classify.tar.gz",
            "https://people.cs.umass.edu/~mccallum/data/cora-classify.tar.gz",
            "extractions",
        ),
    ),
    bundle=SourceFile(
        "cora_orig.zip",
        "https://drive.google.com/file/d/1hxE0OPR7VLEHesr48WisynuoNMhXJbpl/view",
        "mccallum",
    ),
    # A few papers have no text, but no count is published. 5% still tells a wrong archive.
    expected=Expected(nodes=2_708, classes=7, links=5_429, pairs=5_278, max_without_text=135),
    read=read_cora,
)
