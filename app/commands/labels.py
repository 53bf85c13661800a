"""queue, label, withdraw and labels."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitgraph.app.commands import file_options, parsing, remote
from sitgraph.app.commands.output import Output, counted, moment, note
from sitgraph.app.commands.parsing import AddParser, Arguments
from sitgraph.app.errors import Invalid, quoted

if TYPE_CHECKING:
    from sitgraph_client import Graph


def add_to(add_parser: AddParser) -> None:
    option = remote.graph_command(add_parser, "queue", _queue, "show what to label next")
    option("--limit", type=parsing.at_least(1), metavar="N", help="default: 20")
    option("--order", choices=("useful", "likely", "random", "audit"), help="default: useful")
    option("--likely", metavar="CLASS", help="the posts that most likely have this class")

    option = remote.graph_command(add_parser, "label", _label, "give or correct labels")
    option("labels", type=_node_and_class, nargs="*", metavar="NODE=CLASS")
    option("--file", type=parsing.path, help=file_options.TABLES["labels"])
    option("--labels-id", metavar="COLUMN", help="of --file")
    option("--labels-label", metavar="COLUMN", help="of --file")
    option("--encoding", metavar="NAME", help="of --file, if it is not UTF-8")
    option("--new-class", action="append", default=[], metavar="CLASS", help="add it first")
    remote.add_wait(option)

    option = remote.graph_command(add_parser, "withdraw", _withdraw, "take labels back")
    option("nodes", nargs="+", metavar="NODE")
    remote.add_wait(option)

    option = remote.graph_command(add_parser, "labels", _labels, "list the experts' labels")
    option("--history", action="store_true", help="every change, oldest first")
    parsing.add_limit(option)


def _node_and_class(text: str) -> tuple[str, str]:
    """At the last `=`, since ids often hold one."""
    node, _, label = text.rpartition("=")
    if not (node and label):
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be like NODE=CLASS")
    return node, label


def _queue(graph: Graph, arguments: Arguments, out: Output) -> None:
    out.json(queue := graph.queue(arguments.limit, order=arguments.order, likely=arguments.likely))
    out.table(
        ("node", "text", "why"),
        ((item["node"], item["text"], item["reason"]) for item in queue["items"]),
    )
    if queue["stale"]:
        note("The order has yet to reflect the latest changes.")


def _label(graph: Graph, arguments: Arguments, out: Output) -> None:
    given = list(arguments.labels)
    if arguments.file:
        given += _read(arguments.file, arguments, [*graph.state()["classes"], *arguments.new_class])
    if not given:
        raise Invalid("There are no labels. Give NODE=CLASS, or a --file that has some.")
    labels = [{"node": node, "label": label} for node, label in given]
    reply = graph.label(labels, new_classes=arguments.new_class)
    stored = f"Stored {counted(len(dict(given)), 'label')}"
    unsettled = f", {reply['pending']} as votes that are not settled yet" * bool(reply["pending"])
    remote.accepted(graph, arguments, out, reply, f"{stored}{unsettled}.")


def _read(path: Path, arguments: Arguments, classes: list[str]) -> list[tuple[str, str]]:
    """It is read here, since a reviewer may send labels but not files."""
    from sitgraph.app.commands import local_forms

    options = {name: getattr(arguments, name) for name in ("labels_id", "labels_label", "encoding")}
    labels, tied = local_forms.labels(options | {"labels": file_options.opened(path)}, classes)
    if tied:
        note(f"Left out {counted(tied, 'post')} on which the annotators were tied.")
    return labels


def _withdraw(graph: Graph, arguments: Arguments, out: Output) -> None:
    reply, nodes = graph.withdraw(arguments.nodes), counted(len(set(arguments.nodes)), "node")
    remote.accepted(graph, arguments, out, reply, f"Withdrew the labels of {nodes}.")


def _labels(graph: Graph, arguments: Arguments, out: Output) -> None:
    listed: list[Any]
    listed = out.first(
        graph.label_history() if arguments.history else graph.labels(), arguments.limit
    )
    out.json(listed)
    detail = "cause" if arguments.history else "purpose"
    out.table(
        ("node", "label", detail, "by", "at"),
        (
            (
                each.get("node") or f"{each['source']} {each['target']}",
                each["label"],
                each[detail],
                each["actor"],
                moment(each["created_at"]),
            )
            for each in listed
        ),
    )
