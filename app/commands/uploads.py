"""upload and add."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import file_options, parsing, remote, reports
from sitgraph.app.commands.output import Output, counted, note
from sitgraph.app.commands.parsing import AddOption, AddParser, Arguments

if TYPE_CHECKING:
    from sitgraph_client import Client, Graph
    from sitgraph_client.replies import Report


def add_to(add_parser: AddParser) -> None:
    option = remote.server_command(add_parser, "upload", _upload, "make a graph from files")
    option("--name", help="default: the first file's")
    _add_modes(option)
    file_options.add_for_new_graph(option)
    option("--pairs", type=parsing.path, metavar="FILE", help="labels for the link task")

    option = remote.graph_command(add_parser, "add", _add, "add posts to a graph, or change them")
    _add_modes(option)
    file_options.add_for_additions(option)


def _add_modes(option: AddOption) -> None:
    option("--dry-run", action="store_true", help="say what the files hold, and store nothing")
    remote.add_wait(option)


def _upload(client: Client, arguments: Arguments, out: Output) -> None:
    options = file_options.for_new_graph(arguments)
    options |= {"name": arguments.name, "pairs": file_options.opened(arguments.pairs)}
    if arguments.dry_run:
        _tried(client.dry_run(**options), out)
        return
    graph = client.upload(**options)
    created = graph.created
    out.json(created)
    if not (is_loading := created["loading"]):
        reports.show(created["report"], out)
    out.line(f"Made the graph {created['name']}, with the id {graph.id}.")
    if not remote.wait_if_asked(graph, arguments):
        note(f"`sitgraph wait {graph.id}` follows its work.")
    elif is_loading:
        reports.show(graph.report(), out)
    if created["reason"] and not is_loading:
        note(created["reason"])


def _add(graph: Graph, arguments: Arguments, out: Output) -> None:
    options = file_options.for_additions(arguments)
    if arguments.dry_run:
        _tried(graph.dry_run(**options), out)
        return
    stored = graph.add(**options)
    out.json(stored)
    if is_loading := stored["loading"]:
        out.line("The files are loading.")
    else:
        out.line(
            f"Added {counted(stored['added'], 'node')} and {counted(stored['edges'], 'edge')}, "
            f"edited {stored['edited']:,} and left {stored['unchanged']:,} unchanged."
        )
        if stored["report"]:
            reports.show(stored["report"], out)
    if remote.wait_if_asked(graph, arguments) and is_loading:
        reports.show(graph.report(), out)


def _tried(report: Report, out: Output) -> None:
    out.json(report)
    reports.show(report, out)
    reports.refuse_problems(report)
    out.line("No problems. Nothing was stored.")
