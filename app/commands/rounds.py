"""rounds: listing, starting, cancelling and promoting them."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.graphs import show_state
from sitgraph.app.commands.output import Output, pairs, percent
from sitgraph.app.commands.parsing import AddParser, Arguments
from sitgraph.app.errors import Invalid, NotFound, quoted

if TYPE_CHECKING:
    from sitgraph_client import Graph
    from sitgraph_client.replies import RoundState


def add_to(add_parser: AddParser) -> None:
    option = remote.graph_command(add_parser, "rounds", _rounds, "list, start or promote rounds")
    option("--start", type=parsing.at_least(1), nargs="?", const=1, metavar="N", help="default: 1")
    parsing.add_config(option)
    option("--cancel", metavar="ROUND", help="its number or id")
    option("--promote", metavar="ROUND", help="serve it until --release")
    option("--release", action="store_true", help="serve the newest sound predictions again")
    remote.add_wait(option)


def _rounds(graph: Graph, arguments: Arguments, out: Output) -> None:
    actions = (arguments.start, arguments.cancel, arguments.promote, arguments.release or None)
    if sum(action is not None for action in actions) > 1:
        raise Invalid("Give one of --start, --cancel, --promote and --release.")
    if arguments.config and not arguments.start:
        raise Invalid("--config is for new rounds. Add --start.")
    if arguments.release:
        return show_state(graph.release_pin(), out)
    if arguments.promote is not None:
        return show_state(graph.promote(_id_of(graph, arguments.promote)), out)
    if arguments.start:
        chosen = graph.start_rounds(arguments.start, parsing.typed(arguments.config))["id"]
    elif arguments.cancel is not None:
        chosen = graph.cancel_round(_id_of(graph, arguments.cancel))["id"]
    else:
        chosen = None
    remote.wait_if_asked(graph, arguments)
    rounds = [graph.round(chosen)] if chosen else list(graph.rounds())
    out.json(rounds[0] if chosen else rounds)
    header = ("round", "id", "status", "labels", "pseudo-labels", "note")
    return out.table(header, map(_row, rounds))


def _id_of(graph: Graph, number_or_id: str) -> str:
    for each in graph.rounds():
        if number_or_id in (each["id"], str(each["number"])):
            return each["id"]
    raise NotFound(f"The graph has no round {quoted(number_or_id)}. `sitgraph rounds` lists them.")


def _row(state: RoundState) -> tuple[object, ...]:
    status = f"{state['phase']} {percent(state['progress'])}" if state["phase"] else state["status"]
    remark = state["error"] or state["reason"] or state["waiting_for"]
    taken = pairs(state["pseudo_labels"] or {}) or None
    return state["number"], state["id"], status, state["labels"], taken, remark
