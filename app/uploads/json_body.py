"""An upload that came as JSON."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from sitgraph.app.errors import Malformed
from sitgraph.app.graphs.content import Edges, Engagements, NodeCreate, Nodes
from sitgraph.app.storage.bulk import CHUNK_ROWS
from sitgraph.app.uploads.content import EdgeRow, Findings, Rows
from sitgraph.app.uploads.schemas import GraphOptions, Pairs
from sitgraph.app.validation import Input, describe, json_path
from sitgraph.app.web.json_limits import check_json

_LISTS: dict[str, TypeAdapter[list[Any]]] = {
    "nodes": TypeAdapter(Nodes),
    "edges": TypeAdapter(Edges),
    "engagements": TypeAdapter(Engagements),
    "pairs": TypeAdapter(Pairs),
}


class Outline(Input):
    """A body whose items have yet to be looked at, so that a bad one hides no other."""

    nodes: list[Any] | None = None
    edges: list[Any] | None = None
    engagements: list[Any] | None = None


class GraphOutline(GraphOptions, Outline):
    nodes: Annotated[list[Any], Field(min_length=1)]
    pairs: list[Any] | None = None


def load_json(text: str | bytes, name: str, *, is_upload: bool = False) -> Any:
    try:
        check_json(text, name, is_upload=is_upload)
        return json.loads(text)
    except ValueError as error:
        raise Malformed(f"{name} is not valid JSON: {error}.") from None


def load_body(body: bytes) -> Any:
    return load_json(body, "The body", is_upload=True)


class JsonContent:
    is_export = False
    id_prefixes: tuple[str, ...] = ()

    def __init__(self, body: Outline, findings: Findings) -> None:
        self._body, self.findings = body, findings

    def nodes(self, is_class: object) -> Iterator[Rows[NodeCreate]]:
        return self._rows("nodes", lambda node: node)

    def edges(self) -> Iterator[Rows[EdgeRow]]:
        return self._rows(
            "edges",
            lambda edge: (edge["source"], edge["target"], edge.get("weight"), edge.get("kind")),
        )

    def engagements(self) -> Iterator[Rows[tuple[str, str]]]:
        return self._rows("engagements", lambda engagement: (engagement.user, engagement.node))

    def labels(self, is_class: object) -> Iterator[Rows[tuple[str, str]]]:
        return iter(())

    def pairs(self) -> Iterator[Rows[tuple[str, str, str]]]:
        return self._rows("pairs", lambda pair: (pair.source, pair.target, pair.label))

    def _rows[T](self, field: str, convert: Callable[[Any], T]) -> Iterator[Rows[T]]:
        given = getattr(self._body, field, None) or []
        for start in range(0, len(given), CHUNK_ROWS):
            sound = self._sound(field, given[start : start + CHUNK_ROWS], start)
            yield Rows(list(map(convert, sound.values())), list(sound), partial(_where, field))

    def _sound(self, field: str, items: list[Any], start: int) -> dict[int, Any]:
        """By place. Halving finds the few bad items without slowing the others."""
        try:
            return dict(enumerate(_LISTS[field].validate_python(items), start))
        except ValidationError as error:
            if len(items) == 1:
                errors = error.errors(include_url=False)
                self.findings.note(
                    start, describe(errors, lambda at: _where(field, start, *at[1:]))
                )
                return {}
        half = len(items) // 2
        first = self._sound(field, items[:half], start)
        return first | self._sound(field, items[half:], start + half)


def _where(*location: int | str) -> str:
    return json_path(location)
