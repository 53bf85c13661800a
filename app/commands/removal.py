"""delete, erase and retention. Each asks first."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.output import Output, confirm, counted, pairs
from sitgraph.app.commands.parsing import AddParser, Arguments
from sitgraph.app.errors import Invalid, quoted

if TYPE_CHECKING:
    from sitgraph_client import Graph


def add_to(add_parser: AddParser) -> None:
    option = remote.graph_command(
        add_parser, "delete", _delete, "delete posts, edges or the whole graph"
    )
    parsing.add_ids(option, "--nodes", "with their labels and history")
    ends = ("SOURCE", "TARGET")
    option("--edge", nargs=2, action="append", default=[], metavar=ends, help="may be repeated")
    option("--all", action="store_true", help="the whole graph")
    option("--kind", help="of those edges (default: any)")
    parsing.add_yes(option)
    remote.add_wait(option)

    option = remote.graph_command(add_parser, "erase", _erase, "remove posts or people untraceably")
    parsing.add_ids(option, "--nodes", "these posts")
    parsing.add_ids(option, "--people", "their posts, engagements and mentions", "NAME")
    parsing.add_assignments(option, "--metadata", "KEY=VALUE", "posts that have all such values")
    option("--before", metavar="TIME", help="older posts; like 2026-03-01 or 2026-03-01T10:00:00Z")
    parsing.add_yes(option)
    remote.add_wait(option)

    option = remote.graph_command(
        add_parser, "retention", _retention, "show or set posts' lifetime"
    )
    option("days", nargs="?", type=_days, metavar="DAYS", help="erase older posts daily; or `off`")
    parsing.add_yes(option)


def _days(text: str) -> int | str:
    return text if text == "off" else parsing.at_least(1)(text)


def _named(graph: Graph) -> str:
    return f"the graph {quoted(graph.state()['name'])} ({graph.id})"


def _refuse_question(arguments: Arguments) -> None:
    if arguments.question is not None:
        raise Invalid(
            "This applies to the whole graph, so leave out --question. `questions --delete` "
            "deletes a question."
        )


def _delete(graph: Graph, arguments: Arguments, out: Output) -> None:
    nodes, edges = arguments.nodes, [(*ends, arguments.kind) for ends in arguments.edge]
    if arguments.kind is not None and not edges:
        raise Invalid("--kind is for edges. Add --edge SOURCE TARGET.")
    _refuse_question(arguments)
    if arguments.all == bool(nodes or edges):
        raise Invalid("Say what to delete: --nodes and --edge, or --all for the whole graph.")
    if arguments.all:
        return _delete_graph(graph, arguments, out)
    what = f"{counted(len(nodes), 'node')} and {counted(len(edges), 'edge')}"
    confirm(f"Delete {what} from {_named(graph)}?", yes=arguments.yes)
    deleted = graph.remove(nodes, edges=edges)
    what = f"{counted(deleted['nodes'], 'node')} and {counted(deleted['edges'], 'edge')}"
    return remote.accepted(graph, arguments, out, deleted, f"Deleted {what}.")


def _delete_graph(graph: Graph, arguments: Arguments, out: Output) -> None:
    named, nodes = _named(graph), counted(graph.state()["counts"]["nodes"], "node")
    confirm(f"Delete {named}, with its {nodes} and all labels?", yes=arguments.yes)
    graph.delete()
    out.json({"id": graph.id})
    out.line(f"Deleted {named}.")


def _erase(graph: Graph, arguments: Arguments, out: Output) -> None:
    metadata = parsing.assigned(arguments.metadata)
    selections = [
        arguments.nodes and counted(len(arguments.nodes), "node"),
        arguments.people and f"all of {', '.join(map(quoted, arguments.people))}",
        metadata and f"all with {pairs(metadata)}",
        arguments.before and f"all before {arguments.before}",
    ]
    _refuse_question(arguments)
    # Two would read as what both select, and erase what either does.
    if len(chosen := list(filter(None, selections))) != 1:
        raise Invalid("Say what to erase, with one of --nodes, --people, --metadata and --before.")
    confirm(f"Erase {chosen[0]} from {_named(graph)} for good?", yes=arguments.yes)
    erased = graph.erase(
        arguments.nodes, people=arguments.people, metadata=metadata, before=arguments.before
    )
    what = f"{counted(erased['nodes'], 'node')} and {counted(erased['engagements'], 'engagement')}"
    remote.accepted(graph, arguments, out, erased, f"Erased {what}.")
    if (arguments.nodes or arguments.people) and not (erased["nodes"] or erased["engagements"]):
        raise Invalid("The graph has none of these. Check them, and put spaces between several.")


def _retention(graph: Graph, arguments: Arguments, out: Output) -> None:
    _refuse_question(arguments)
    if arguments.days is None:
        state = graph.state()
    elif arguments.days == "off":
        state = graph.set_retention(None)
    else:
        age = counted(arguments.days, "day")
        question = f"Erase all that is older than {age} from {_named(graph)}, now and daily?"
        confirm(question, yes=arguments.yes)
        state = graph.set_retention(arguments.days)
    out.json({"retention_days": (days := state["retention_days"])})
    out.line(f"Posts are erased after {counted(days, 'day')}." if days else "Posts are kept.")
