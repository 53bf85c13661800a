"""JSON Lines, a JSON list of objects, an object around such a list, and node-link graphs."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files import label_studio
from sitgraph.app.files.grid import check_width
from sitgraph.app.files.json_stream import JsonStream
from sitgraph.app.files.records import RUN_RECORDS, RecordTable, Runs
from sitgraph.app.files.source import BLOCK_BYTES
from sitgraph.app.files.table import Batch, Contents, IsHeader, Table, View, column_name
from sitgraph.app.files.text import Text

LINES_SUFFIXES = (".jsonl", ".ndjson")
_RUN_CHARACTERS = 8 * BLOCK_BYTES


def read_json(text: Text, is_header: IsHeader) -> Contents:
    stream = JsonStream(text)
    if stream.peek() != "{" or text.source.suffix in LINES_SUFFIXES:
        return Contents(_table(text, None, "record" if stream.peek() == "[" else "line"))
    members = _outline(text.name, stream)
    if stream.peek():
        return Contents(_table(text, None, "line"))
    lists = {
        key: value[0] for key, value in members.items() if type(value) is list and _are_rows(value)
    }
    if len(members) > 1 and all(value == {} for value in members.values()):
        raise Invalid(
            f"{text.name} is an object of objects, not a list of rows. With pandas, save it with "
            'orient="records".'
        )
    if "nodes" in lists or members.get("nodes") == []:
        return _graph(text, members)
    known = [key for key, first in lists.items() if is_header(list(map(column_name, first)))]
    is_row = text.source.suffix != ".json" and is_header(list(map(column_name, members)))
    if is_row or not lists:
        return Contents(_table(text, None, "line"))
    if len(known or lists) > 1:
        names = ", ".join(map(quoted, list(known or lists)[:10]))
        raise Invalid(f"{text.name} has several lists: {names}. Save the one to read by itself.")
    [key] = known or lists
    return Contents(_table(text, key, "record"))


def _outline(name: str, stream: JsonStream) -> dict[str, Any]:
    """The first object's keys, with booleans, objects emptied and each list's first item."""
    members: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        if stream.peek() != "[":
            value = stream.value()
            members[key] = value if type(value) is bool else {} if type(value) is dict else None
        elif members.get(key):
            raise Invalid(f"{name} has two lists named {quoted(key)}. Join them.")
        else:
            first = (item for at, item in enumerate(stream.items()) if not at)
            members[key] = [dict.fromkeys(item) if type(item) is dict else None for item in first]
        check_width(name, len(members))
    return members


def _are_rows(first_items: list[Any]) -> bool:
    return bool(first_items) and isinstance(first_items[0], dict)


def _graph(text: Text, members: dict[str, Any]) -> Contents:
    for key in ("engagements", "pairs"):
        if members.get(key):
            raise Invalid(
                f"{text.name} has `{key}`, which a graph file cannot hold. Send it as the body of "
                f"the request, or send them as the file `{key}`."
            )
    if members.get("adjacency"):
        raise Invalid(f"{text.name} has its edges in `adjacency`. Save it with node_link_data.")
    if members.get("edges") and members.get("links"):
        raise Invalid(f"{text.name} has both `edges` and `links`. Join them.")
    key = "links" if members.get("links") else "edges"
    nodes = RecordTable(text.name, "node", partial(_runs, text, "nodes", "node"))
    edges = RecordTable(text.name, "edge", partial(_runs, text, key, "edge"), ("source", "target"))
    directed = members.get("directed")
    return Contents(
        View(nodes, nodes.columns, _with_tuples_as_text),
        View(edges, edges.columns, _with_tuples_as_text),
        directed if isinstance(directed, bool) else None,
    )


def _with_tuples_as_text(batch: Batch) -> Batch:
    """NetworkX writes a node that is a tuple as a list."""
    for column in {"id", "source", "target"} & set(batch.cells):
        batch.cells[column] = [
            json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
            for cell in batch.cells[column]
        ]
    return batch


def _table(text: Text, key: str | None, unit: str) -> Table:
    return RecordTable(text.name, unit, label_studio.settled(partial(_runs, text, key, unit)))


def _runs(text: Text, key: str | None, unit: str) -> Runs:
    stream, start = JsonStream(text), 0
    run: list[tuple[int, Any]] = []
    for number, record in enumerate(_values(stream, key), 1):
        place = stream.line if unit == "line" else number
        if not isinstance(record, dict):
            raise Invalid(
                f"{text.name} {unit} {place} is not a JSON object. Write each row like "
                '{"id": "a", "text": "Hello"}.'
            )
        run.append((place, record))
        if len(run) == RUN_RECORDS or stream.position > start + _RUN_CHARACTERS:
            yield run
            run, start = [], stream.position
    yield run


def _values(stream: JsonStream, key: str | None) -> Iterator[Any]:
    if key is None:
        while mark := stream.peek():
            yield from stream.items() if mark == "[" else [stream.value()]
        return
    for found in stream.keys():  # noqa: SIM118
        if stream.peek() != "[":
            stream.value()
        elif found == key:
            yield from stream.items()
            return
        else:
            for _ in stream.items():
                pass
