"""explain and history: why a post has its prediction, and what it had before."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import remote
from sitgraph.app.commands.output import Output, moment, percent
from sitgraph.app.commands.parsing import AddParser, Arguments

if TYPE_CHECKING:
    from sitgraph_client import Graph
    from sitgraph_client.replies import Answer


def add_to(add_parser: AddParser) -> None:
    for name, run, help in (
        ("explain", _explain, "show the labels and neighbours behind a prediction"),
        ("history", _history, "show what was served for a post when, and on which text"),
    ):
        remote.graph_command(add_parser, name, run, help)("node", metavar="NODE")


def _explain(graph: Graph, arguments: Arguments, out: Output) -> None:
    out.json(explanation := graph.explain(arguments.node))
    prediction = explanation["prediction"]
    out.facts(
        {
            "prediction": f"{_worded(prediction)} ({prediction['source']})",
            "the model's answer": _worded(explanation["model_answer"]),
            "text alone": _worded(explanation["text_alone"]),
            "support over edges": percent(explanation["graph_share"]),
        }
    )
    for title, drivers in (
        ("Labels that add most", explanation["labelled_nodes"]),
        ("Neighbours that lean most", explanation["neighbours"]),
    ):
        if drivers:
            out.line()
            out.line(title)
            out.table(
                ("node", "label", "share", "text"),
                ((d["node"], d["label"], percent(d["share"]), d["text"]) for d in drivers),
            )


def _worded(answer: Answer | None) -> str | None:
    return f"{answer['label']} {percent(answer['confidence'])}" if answer else None


def _history(graph: Graph, arguments: Arguments, out: Output) -> None:
    out.json(history := graph.history(arguments.node))
    for text in history["texts"]:
        out.line(f"Text {text['version']}: {text['text']}")
    out.line()
    out.table(
        ("served since", "label", "confidence", "source", "model", "round", "text"),
        (
            (
                moment(answer["since"]),
                answer["label"],
                percent(answer["confidence"]),
                answer["source"],
                answer["model"],
                answer["round"],
                answer["text_version"],
            )
            for answer in history["served"]
        ),
    )
    if events := history["labels"]:
        out.line()
        out.table(
            ("labelled at", "label", "cause", "by", "text"),
            (
                (moment(e["created_at"]), e["label"], e["cause"], e["actor"], e["text_version"])
                for e in events
            ),
        )
