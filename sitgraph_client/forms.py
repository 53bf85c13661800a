"""An upload as a form. Whatever is not a file yet is written to one, so it can be sent again."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from sitgraph_client import records
from sitgraph_client.errors import InvalidInput
from sitgraph_client.values import is_a, local_path, plain

_TABLES = ("edges", "engagements", "labels", "pairs")
_LISTS = {"classes", "text", "features", "parent", "author", "thread", "url", "hashtag", "mention"}
_PIECE_BYTES = 2**20


@dataclass
class Form:
    fields: dict[str, str]
    files: list[tuple[str, tuple[str, BinaryIO]]] = field(default_factory=list)


def is_networkx(source: object) -> bool:
    return is_a(source, "networkx", "Graph")


@contextmanager
def form_of(
    nodes: Any, options: Mapping[str, Any], *, directed: bool = False, upserting: bool = False
) -> Iterator[Form]:
    """`directed` is whether the server tells an edge's two ways apart."""
    given = {name: value for name, value in options.items() if value is not None}
    tables = {name: given.pop(name) for name in _TABLES if name in given}
    if is_networkx(nodes):
        if "edges" in tables:
            raise InvalidInput("A NetworkX graph brings its own edges. Add `edges` to it.")
        tables["edges"] = records.of_edges(nodes, both_ways=directed)
        nodes = records.of_nodes(nodes, bare_ones=not upserting)
    if nodes is not None:
        tables = {"nodes": nodes} | tables
    sources = [(name, each) for name, table in tables.items() for each in _several(name, table)]
    if not sources:
        raise InvalidInput("There is nothing to send. Give nodes, edges, engagements or labels.")
    form = Form({name: _field(name, value) for name, value in given.items()})
    with ExitStack() as stack:
        for name, source in sources:
            if _is_file(source):
                form.files.append((name, stack.enter_context(_opened(name, source))))
                continue
            rows = _rows(name, source, given)
            lines = stack.enter_context(TemporaryFile())
            lines.writelines(json.dumps(plain(row)).encode() + b"\n" for row in rows)
            lines.flush()
            if lines.tell() or not upserting:
                form.files.append((name, (f"{name}.jsonl", lines)))
        yield form


def _several(name: str, given: Any) -> Iterable[Any]:
    """A list holds either several tables or the rows of one."""
    if not (isinstance(given, list | tuple) and given):
        return [given]
    if name == "nodes" and not isinstance(given[0], Mapping):
        return given
    # A tuple of two ids would pass for two paths.
    return given if name == "edges" and isinstance(given, list) and _is_file(given[0]) else [given]


def _field(name: str, value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(plain(value))
    # The server would split a bare name at its commas.
    return json.dumps([value]) if name in _LISTS else value


def _is_file(source: object) -> bool:
    """A DataFrame may have a column named `read`."""
    return isinstance(source, str | os.PathLike) or (
        hasattr(source, "read") and not is_a(source, "pandas", "DataFrame")
    )


@contextmanager
def _opened(name: str, source: Any) -> Iterator[tuple[str, BinaryIO]]:
    """Only a file on disk is sure to know its size and to rewind, so any other is copied."""
    if isinstance(source, str | os.PathLike):
        with (path := local_path(source)).open("rb") as file:
            if path.is_file():
                yield _file_name(path), file
            else:
                with _opened(name, file) as copied:
                    yield copied
        return
    with TemporaryFile() as copy:
        while piece := source.read(_PIECE_BYTES):
            copy.write(piece.encode() if isinstance(piece, str) else piece)
        copy.flush()
        yield _file_name(getattr(source, "name", None) or name), copy


def _file_name(path: object) -> str:
    return Path(str(path)).name.encode(errors="replace").decode()


def _rows(name: str, source: Any, options: Mapping[str, Any]) -> Iterator[records.Record]:
    if is_a(source, "pandas", "DataFrame"):
        return records.of_frame(source, _index_name(name, source, options))
    if name == "labels" and records.is_by_node(source):
        return records.of_labels(source)
    is_one = isinstance(source, Mapping) or not isinstance(source, Iterable)
    return (_record(name, row) for row in ([source] if is_one else source))


def _index_name(name: str, frame: Any, options: Mapping[str, Any]) -> str | None:
    """Row numbers are ids only on request: the next frame's would overwrite these nodes."""
    option = {"nodes": "id", "labels": "labels_id"}.get(name)
    if option is None or option in options:
        return "index" if options.get(option or "") == "index" else None
    # The server takes `node` for the ids unless another column could be, and then it asks.
    return "node" if frame.index.inferred_type == "string" else None


def _record(name: str, row: Any) -> records.Record:
    if name == "edges" and isinstance(row, tuple | list) and len(row) in (2, 3):
        row = dict(zip(("source", "target", "weight"), row, strict=False))
    if not isinstance(row, Mapping):
        raise InvalidInput(
            f"{name} must be a path, an open file, a DataFrame or dicts. "
            f"It holds a {type(row).__name__}."
        )
    return row
