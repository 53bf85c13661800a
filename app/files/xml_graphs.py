"""GraphML and GEXF."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from typing import Any, NamedTuple

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.conventions import DISPLAY_NAME, GEPHI
from sitgraph.app.files.grid import check_width
from sitgraph.app.files.json_stream import DECODER, depth
from sitgraph.app.files.records import WHOLE_OBJECTS, Record, RecordTable, Runs, plain
from sitgraph.app.files.source import Source
from sitgraph.app.files.table import Contents, column_name
from sitgraph.app.files.xml_stream import ESCAPES_ATTRIBUTE, Element, elements, unescaped

_WHOLE = ("node", "edge", "hyperedge", "key", "attributes")
_IDS = {"node": ("id",), "edge": ("source", "target")}
# What GEXF has in the tag itself. Its `label` is never a class.
_GEXF_COLUMNS = {"label": DISPLAY_NAME, "weight": "weight", "kind": "kind"}
_GEPHI_LAYOUT = {"r", "g", "b", "x", "y", "size"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class _Key(NamedTuple):
    column: str
    type: str
    default: str | None


class XmlGraph:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self._name, self._elements = source.name, partial(elements, source, encoding, _WHOLE)
        self._keys: dict[str, dict[str, _Key]] = {"node": {}, "edge": {}}
        self._is_escaped = self._directed = False
        found = chain.from_iterable(self._elements())
        self._format = next(found).tag
        if self._format not in ("graphml", "gexf"):
            raise Invalid(f"{self._name} is XML, but not GraphML or GEXF. Save it as one, or CSV.")
        for element in takewhile(lambda element: element.tag not in _IDS, found):
            self._declare(element)
        of_nodes = self._keys["node"]
        has_layout = {key.column for key in of_nodes.values()} >= _GEPHI_LAYOUT
        self._convention = GEPHI if has_layout or self._format == "gexf" else None
        if self._format == "graphml" and has_layout:
            for id, key in of_nodes.items():
                if key.column == "label":
                    of_nodes[id] = key._replace(column=DISPLAY_NAME)

    def contents(self) -> Contents:
        nodes, edges = (
            RecordTable(
                self._name,
                "line",
                partial(self._runs, tag),
                [*ids, *(key.column for key in self._keys[tag].values())],
            )
            for tag, ids in _IDS.items()
        )
        nodes.convention = self._convention
        return Contents(nodes, edges, self._directed)

    def _declare(self, element: Element) -> None:
        given = element.attributes
        if element.tag == "graph":
            self._directed = given.get("edgedefault", given.get("defaultedgetype")) == "directed"
        elif element.tag == "key":
            self._is_escaped |= given.get("attr.name") == ESCAPES_ATTRIBUTE
            self._add_key(given.get("for", "all"), element, "attr.name", "attr.type")
        elif element.tag == "attributes":
            for child in element.children:
                self._add_key(given.get("class", "node"), child, "title", "type")

    def _add_key(self, owner: str, element: Element, name_in: str, type_in: str) -> None:
        given = element.attributes
        id = given.get("id", "")
        # A key of yEd's holds a drawing.
        column = "" if "yfiles.type" in given else column_name(given.get(name_in, id))
        default = next((child.text for child in element.children if child.tag == "default"), None)
        for tag, keys in self._keys.items():
            if owner in (tag, "all"):
                name = f"property.{column}" if column in _IDS[tag] else column
                keys[id] = _Key(name, given.get(type_in, "string").lower(), default)
                check_width(self._name, len(keys))

    def _runs(self, tag: str) -> Runs:
        for run in self._elements():
            if refused := next((one for one in run if one.tag == "hyperedge"), None):
                raise Invalid(f"{self._name} line {refused.line} is a hyperedge. Make it edges.")
            yield [(one.line, self._record(one)) for one in run if one.tag == tag]

    def _record(self, element: Element) -> Record:
        keys, given = self._keys[element.tag], element.attributes
        texts = {id: key.default for id, key in keys.items() if key.default is not None}
        texts.update(_values(element))
        record: Record = {name: self._text(given.get(name, "")) for name in _IDS[element.tag]}
        for id, text in texts.items():
            key = keys.get(id) or _Key(f"property.{id}" if id in record else id, "string", None)
            if key.column:
                record[key.column] = self._typed(key, self._text(text), element.line)
        if self._format == "gexf":
            for name in _GEXF_COLUMNS.keys() & given.keys():
                key = _Key(_GEXF_COLUMNS[name], "double" if name == "weight" else "string", None)
                if record.get(key.column) is None:
                    record[key.column] = self._typed(key, given[name], element.line)
        return record

    def _text(self, text: str) -> str:
        return unescaped(text) if self._is_escaped else text

    def _typed(self, key: _Key, text: str, line: int) -> Any:
        if key.column in WHOLE_OBJECTS and text.startswith("{"):
            with suppress(ValueError, RecursionError):
                value = DECODER.decode(text)
                where = f"{self._name} line {line}"
                limits.check("nesting", depth(value), "levels of nesting", where)
                return value
        try:
            match key.type:
                case "int" | "integer" | "long" | "short" | "byte" | "biginteger":
                    return int(text) if text.strip() else None
                case "float" | "double" | "bigdecimal":
                    return plain(float(text)) if text.strip() else None
                case "boolean":
                    return _BOOLEANS[text.strip().lower()] if text.strip() else None
                case "liststring":
                    return list(filter(None, map(str.strip, re.split("[|,;]", text.strip("[]")))))
        except KeyError, ValueError:
            raise Invalid(
                f"{self._name} line {line}, column {key.column}: {quoted(text)} is not of its "
                f"declared type, {key.type}. Correct one or the other."
            ) from None
        return text


def _values(element: Element) -> Iterator[tuple[str, str]]:
    """The id of each key that a node or an edge has a value for, and its text."""
    for child in element.children:
        if child.tag == "data":
            yield child.attributes.get("key", ""), child.text
        elif child.tag == "attvalues":
            for given in (value.attributes for value in child.children):
                yield given.get("for", given.get("id", "")), given.get("value", "")
