"""Wiki-CS: links and labels from data.json, and text from metadata.json, in one order."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sitgraph.app.datasets.faults import FileFault, reading
from sitgraph.app.datasets.graph import Graph, node_text
from sitgraph.app.datasets.source import Expected, Source, SourceFile

_ADDRESS = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset"


def read_wiki_cs(paths: Sequence[Path]) -> Graph:
    documents = {path: _load(path) for path in paths}
    graph_file = _file_with("links", "data.json", documents)
    text_file = _file_with("nodes", "metadata.json", documents)
    data, metadata = documents[graph_file], documents[text_file]
    with reading(graph_file):
        classes = [str(int(index)) for index in data["labels"]]
        links = [(node, target) for node, targets in enumerate(data["links"]) for target in targets]
        link_array = np.array(links, dtype=np.int64).reshape(-1, 2)
    with reading(text_file):
        texts = [node["text"] for node in metadata["nodes"]]
        labels = [metadata["labels"][index].replace("_", " ") for index in classes]
        matches = set(zip(classes, (node["label"] for node in metadata["nodes"]), strict=False))
    # Only their order joins the files, and both give each node's class.
    if len(texts) != len(classes) or len(matches) != len(set(classes)):
        raise FileFault([graph_file, text_file], "they do not list the same articles in one order")
    return Graph(
        ids=[str(node) for node in range(len(texts))],
        texts=texts,
        labels=labels,
        links=link_array,
        directed=False,
        graph_file=graph_file,
        text_file=text_file,
    )


def _load(path: Path) -> dict[str, Any]:
    with reading(path):
        document = json.loads(path.read_bytes(), object_hook=_compact)
        return {key: document[key] for key in ("labels", "links", "nodes") if key in document}


def _compact(item: dict[str, Any]) -> dict[str, Any]:
    """Joins an article's tokens as soon as it is parsed; all together they are millions."""
    if "tokens" not in item:
        return item
    text = node_text(item["title"].replace("_", " "), " ".join(item["tokens"]))
    return {"text": text, "label": item["label"]}


def _file_with(key: str, name: str, documents: dict[Path, dict[str, Any]]) -> Path:
    for path, document in documents.items():
        if key in document:
            return path
    raise FileFault(list(documents), f"the `{key}` of {name} are missing")


WIKI_CS = Source(
    name="wiki-cs",
    title="Wiki-CS",
    credit="Mernyei and Cangea (2020), arXiv:2007.02901. Wikipedia's editors wrote and "
    "categorised the articles.",
    licence="MIT for the data set's repository; the text is Wikipedia's, under CC BY-SA.",
    contents="Ids are positions in data.json, and the text is the title and the article's tokens. "
    "Edges are undirected, and each is listed once.",
    files=(
        SourceFile("data.json", f"{_ADDRESS}/data.json"),
        SourceFile("metadata.json", f"{_ADDRESS}/metadata.json"),
    ),
    # The 216,123 edges usually quoted are these pairs and 520 self-loops.
    expected=Expected(nodes=11_701, classes=10, links=297_110, pairs=215_603),
    read=read_wiki_cs,
)
