"""Stepping through XML, and spelling the characters that it cannot hold."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.parsers import expat

from sitgraph.app import limits
from sitgraph.app.errors import Invalid
from sitgraph.app.files.source import BLOCK_BYTES, Source
from sitgraph.app.files.text import Text

# A GraphML file that declares this attribute spells such characters as Office does: `_x001B_`.
ESCAPES_ATTRIBUTE = "sitgraph_escapes"
_UNHOLDABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-F]{4})")
_ESCAPE = re.compile("_x([0-9A-F]{4})_")


def escaped(text: str) -> str:
    return _UNHOLDABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


@dataclass(slots=True)
class Element:
    """`tag` has no namespace, since those of graph formats change with their versions."""

    tag: str
    attributes: dict[str, str]
    line: int
    text: str = ""
    children: list[Element] = field(default_factory=list)


def elements(
    source: Source, encoding: str | None, whole: Collection[str]
) -> Iterator[list[Element]]:
    """A block at a time. The tags in `whole` come when they end, with all that is in them.

    Any element that is not inside one of those comes when it starts, with only its attributes.
    """
    parser, found = expat.ParserCreate(), list[Element]()
    path: list[Element | None] = []
    max_nesting, last_found = limits.limit("nesting"), 0

    def start(name: str, attributes: dict[str, str]) -> None:
        element = Element(name.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        if len(path) == max_nesting:
            where = f"{source.name} line {element.line}"
            limits.check("nesting", len(path) + 1, "levels of nesting", where)
        if element.tag in whole:
            path.append(element)
        elif path and (parent := path[-1]):
            parent.children.append(element)
            path.append(element)
        else:
            found.append(element)
            path.append(None)

    def end(_: str) -> None:
        if (element := path.pop()) and element.tag in whole:
            found.append(element)

    def characters(text: str) -> None:
        if element := path[-1]:
            element.text += text

    def refuse_doctype(*_: object) -> None:
        raise Invalid(f"{source.name} has a DOCTYPE, which is not safe to read. Remove that line.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = characters, refuse_doctype
    file, read = source.open(), 0
    blocks: Iterator[str | bytes] = (
        Text(source, encoding).blocks() if encoding else iter(lambda: file.read(BLOCK_BYTES), b"")
    )
    for block in chain(filter(None, blocks), [b""]):
        try:
            parser.Parse(block, not block)
        except expat.ExpatError as error:
            raise source.damaged(error) from None
        except LookupError, ValueError:
            raise Invalid(f"{source.name} is not UTF-8. Give its `encoding`.") from None
        read += len(block)
        if found:
            yield found.copy()
            found.clear()
            last_found = read
        where = f"The element at {source.name} line {parser.CurrentLineNumber}"
        limits.check("row_bytes", read - last_found, "bytes", where)
