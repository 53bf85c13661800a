"""flagged, predictions, export, score and feed."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.output import Output, moment, note, pairs, percent
from sitgraph.app.commands.parsing import AddOption, AddParser, Arguments
from sitgraph.app.errors import Invalid

if TYPE_CHECKING:
    from sitgraph_client import Graph
    from sitgraph_client.replies import FeedItem, PredictionWithText

_FILTERS = ("search", "label", "source", "min_confidence", "max_confidence", "round")


def add_to(add_parser: AddParser) -> None:
    option = remote.graph_command(
        add_parser, "flagged", _flagged, "list unlabelled posts in some classes, the surest first"
    )
    option("classes", nargs="+", metavar="CLASS")
    option("--min-confidence", type=float, metavar="P", help="from 0 to 1")
    parsing.add_limit(option)

    option = remote.graph_command(add_parser, "predictions", _predictions, "list predictions")
    option("nodes", nargs="*", metavar="NODE", help="default: all")
    _add_filters(option)
    parsing.add_limit(option)

    option = remote.graph_command(
        add_parser, "export", _export, "write predictions, labels or the graph to a file"
    )
    option("contents", nargs="?", choices=("predictions", "labels", "pseudo-labels", "graph"))
    option("--output", "-o", type=parsing.path, required=True, help="a file, or - for stdout")
    option("--format", choices=("csv", "jsonl", "parquet", "graphml"), help="default: by suffix")
    option("--with-text", action="store_true", default=None, help="beside each prediction")
    option("--purpose", choices=("training", "audit"), help="of labels")
    _add_filters(option)

    option = remote.graph_command(add_parser, "score", _score, "predict a text, and store nothing")
    option("text", metavar="TEXT", help="or - for standard input")
    parsing.add_ids(option, "--neighbours", "posts that it would have an edge to")
    parsing.add_assignments(option, "--group", "KIND=NAME", "such as author=ana; may be repeated")
    parsing.add_assignments(option, "--feature", "NAME=VALUE", "may be repeated")

    option = remote.graph_command(add_parser, "feed", _feed, "list the predictions that changed")
    option("--cursor", type=int, help="go on from where an earlier call ended")
    option("--now", action="store_true", help="without a cursor, skip all that came before")
    option("--follow", action="store_true", help="keep waiting; --json prints a line for each page")


def _add_filters(option: AddOption) -> None:
    option("--search", metavar="TEXT", help="a part of the text in any case, or an id")
    parsing.add_assignments(option, "--metadata", "COLUMN=VALUE", "may be repeated")
    option("--label", metavar="CLASS")
    option("--source", choices=("expert", "pseudo", "model", "unlabelled"))
    option("--min-confidence", type=float, metavar="P", help="from 0 to 1")
    option("--max-confidence", type=float, metavar="P")
    option("--round", metavar="ID", help="a kept round, in place of what is served")


def _filters(arguments: Arguments) -> dict[str, Any]:
    metadata = parsing.assigned(arguments.metadata) or None
    return {name: getattr(arguments, name) for name in _FILTERS} | {"metadata": metadata}


def _flagged(graph: Graph, arguments: Arguments, out: Output) -> None:
    flagged = graph.flagged(*arguments.classes, min_confidence=arguments.min_confidence)
    _show(out.first(flagged, arguments.limit), out)
    _note_if_unscored(graph)


def _predictions(graph: Graph, arguments: Arguments, out: Output) -> None:
    found = graph.predictions(arguments.nodes or None, text=True, **_filters(arguments))
    _show(out.first(found, arguments.limit), out)
    _note_if_unscored(graph)


def _show(predictions: Sequence[PredictionWithText], out: Output) -> None:
    out.json(predictions)
    out.table(
        ("node", "label", "confidence", "source", "text"),
        (
            (each["node"], each["label"], percent(each["confidence"]), each["source"], each["text"])
            for each in predictions
        ),
    )


def _note_if_unscored(graph: Graph) -> None:
    """An empty list must not pass for a clean bill of health."""
    if not (state := graph.state())["counts"]["predictions"]:
        remedy = "`sitgraph wait` waits for them." if state["busy"] else "Two classes need labels."
        note(f"The model has made no predictions yet. {state['error'] or remedy}")


def _export(graph: Graph, arguments: Arguments, out: Output) -> None:
    if (is_piped := arguments.output == Path("-")) and out.as_json:
        raise Invalid("--json and the export cannot both go to stdout. Use --format jsonl.")
    if is_piped and sys.stdout.isatty():
        raise Invalid("Texts could control the terminal. Give -o a file, or use a pipe.")
    target = sys.stdout.buffer if is_piped else arguments.output
    filters = _filters(arguments) | {"text": arguments.with_text, "purpose": arguments.purpose}
    graph.export(target, arguments.contents, format=arguments.format, **filters)
    if not is_piped:
        out.json({"output": str(target)})
        note(f"Wrote {target}.")
    if arguments.contents == "predictions" or not arguments.contents:
        _note_if_unscored(graph)


def _score(graph: Graph, arguments: Arguments, out: Output) -> None:
    groups: dict[str, list[str]] = {}
    for kind, name in arguments.group:
        groups.setdefault(kind, []).append(name)
    score = graph.score(
        sys.stdin.read() if arguments.text == "-" else arguments.text,
        neighbours=arguments.neighbours,
        features=parsing.typed(arguments.feature) or None,
        groups=groups,
    )
    out.json(score)
    out.facts(
        {
            "label": f"{score['label']} {percent(score['confidence'])}",
            "classes": pairs({name: percent(p) for name, p in score["probabilities"].items()}),
            "text alone": score["text_alone"]["label"],
            "model": score["model"],
        }
    )


def _feed(graph: Graph, arguments: Arguments, out: Output) -> None:
    feed = graph.feed(
        arguments.cursor, start="now" if arguments.now else "beginning", follow=arguments.follow
    )
    if not arguments.follow:
        _show_changes(list(feed), feed.cursor, out)
        return
    for page in feed.pages():
        if page["items"]:
            _show_changes(page["items"], page["next"], out)


def _show_changes(items: list[FeedItem], cursor: int | None, out: Output) -> None:
    out.json({"items": items, "next": cursor})
    out.table(
        ("node", "label", "confidence", "source", "since"),
        (
            (
                item["node"],
                item["label"],
                percent(item["confidence"]),
                item["source"],
                moment(item["since"]),
            )
            for item in items
        ),
    )
    out.line(f"Go on with --cursor {cursor}")
