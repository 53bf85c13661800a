"""The options that name an upload's files and columns. The server gives them their meaning."""

import sys
from pathlib import Path
from typing import Any

from sitgraph.app.commands import parsing
from sitgraph.app.commands.output import flag
from sitgraph.app.commands.parsing import AddOption, Arguments

TABLES = {
    "edges": "a table of source and target, and optionally weight and kind; may be repeated",
    "engagements": "a table of user and post",
    "labels": "a table of id and label, or a Label Studio export",
}
_ONE_COLUMN = {
    "id": "the posts' ids; [] to have them made",
    "label": "experts' labels; [] for none",
    "created_at": "the posts' times",
    "source": "of --edges",
    "target": "of --edges",
    "weight": "of --edges",
    "kind": "of --edges",
    "engagements_user": "of --engagements",
    "engagements_post": "of --engagements",
    "labels_id": "of --labels",
    "labels_label": "of --labels",
}
_COLUMNS = {
    "text": "joined as the text",
    "features": "to learn from, beside the text",
    "parent": "the id that a post replies to",
    "author": "joins posts of one author",
    "thread": "joins posts of one thread",
    "url": "joins posts that share a URL",
    "hashtag": "joins posts that share a hashtag",
    "mention": "joins posts that mention a person",
}
_BY_KIND = {
    "groups": "another kind of group, such as forum=subreddit",
    "parents": "another kind of parent, such as quote=quoted_id",
}
_NODES_HELP = "tables of posts, or a graph file"


def add_for_additions(option: AddOption, nargs: str = "*") -> None:
    option("nodes", type=parsing.path, nargs=nargs, metavar="FILE", help=_NODES_HELP)
    for name, meaning in TABLES.items():
        action = "append" if name == "edges" else None
        option(flag(name), type=parsing.path, action=action, metavar="FILE", help=meaning)
    option("--preset", choices=("reddit", "mastodon", "twarc", "none"), help="default: recognised")
    option("--encoding", metavar="NAME", help="of text files that are not UTF-8")
    option("--sheet", metavar="NAME", help="of a workbook of posts")
    for name, meaning in _COLUMNS.items():
        option(flag(name), type=parsing.names, action="extend", metavar="COLUMNS", help=meaning)
    for name, meaning in _BY_KIND.items():
        parsing.add_assignments(option, flag(name), "KIND=COLUMNS", meaning)
    for name, meaning in _ONE_COLUMN.items():
        option(flag(name), metavar="COLUMN", help=meaning)


def add_for_new_graph(option: AddOption) -> None:
    add_for_additions(option, nargs="+")
    parsing.add_classes(option)
    parsing.add_config(option)
    option("--language", metavar="TAG", help="of the texts, such as de; it chooses the encoder")


def for_additions(arguments: Arguments) -> dict[str, Any]:
    """As the client's keyword arguments."""
    names = ("preset", "encoding", "sheet", *_ONE_COLUMN, *_COLUMNS)
    options = {name: getattr(arguments, name) for name in names}
    for name in _BY_KIND:
        by_kind = parsing.assigned(getattr(arguments, name))
        options[name] = {kind: parsing.names(text) for kind, text in by_kind.items()} or None
    options |= {name: opened(getattr(arguments, name)) for name in ("engagements", "labels")}
    several = {"nodes": arguments.nodes, "edges": arguments.edges or []}
    return options | {name: list(map(opened, paths)) or None for name, paths in several.items()}


def for_new_graph(arguments: Arguments) -> dict[str, Any]:
    return for_additions(arguments) | {
        "classes": arguments.classes,
        "descriptions": parsing.assigned(arguments.describe) or None,
        "config": parsing.typed(arguments.config),
        "language": arguments.language,
    }


def opened(path: Path | None) -> Any:
    """`-` is standard input."""
    return sys.stdin.buffer if path == Path("-") else path
