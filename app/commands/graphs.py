"""graphs, status, wait and questions."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.output import Output, confirm, counted, pairs, percent
from sitgraph.app.commands.parsing import AddParser, Arguments
from sitgraph.app.errors import Invalid, quoted

if TYPE_CHECKING:
    from sitgraph_client import Client, Graph
    from sitgraph_client.replies import GraphState


def add_to(add_parser: AddParser) -> None:
    remote.server_command(add_parser, "graphs", _graphs, "list the graphs")
    remote.graph_command(add_parser, "status", _status, "show a graph's counts, work and warnings")
    remote.add_timeout(remote.graph_command(add_parser, "wait", _wait, "wait until it is not busy"))

    option = remote.graph_command(add_parser, "questions", _questions, "list, add or delete them")
    option("--add", metavar="NAME", help="ask something else of the same posts")
    parsing.add_classes(option)
    parsing.add_config(option)
    option("--delete", metavar="NAME", help="with its labels, rounds and predictions")
    parsing.add_yes(option)


def _graphs(client: Client, _: Arguments, out: Output) -> None:
    out.json(states := list(client.graphs()))
    out.table(
        ("id", "name", "nodes", "labels", "classes", "state"),
        ((each["id"], each["name"], each["counts"]["nodes"], *_learning(each)) for each in states),
    )


def _learning(state: GraphState) -> tuple[int, str, str]:
    return state["counts"]["labels"], ", ".join(state["classes"]), _activity(state)


def _activity(state: GraphState) -> str:
    return "busy" if state["busy"] else "failed" if state["error"] else "ready"


def _status(graph: Graph, _: Arguments, out: Output) -> None:
    show_state(graph.state(), out)


def _wait(graph: Graph, arguments: Arguments, out: Output) -> None:
    show_state(graph.wait(arguments.timeout), out)


def show_state(state: GraphState, out: Output) -> None:
    out.json(state)
    counts, days = state["counts"], state["retention_days"]
    jobs = (
        f"{job['kind']} {job['waiting_for'] or job['phase'] or job['status']} "
        f"{percent(job['progress'])}"
        for job in state["jobs"]
    )
    served = f"round {state['served_round']}" if state["served_round"] else "the quick model"
    out.facts(
        {
            "graph": f"{state['name']} ({state['id']})",
            "question": state["question"] if len(state["questions"]) > 1 else None,
            "state": _activity(state),
            "jobs": ", ".join(jobs),
            "error": state["error"],
            "warning": state["drift"] and state["drift"]["warning"],
            "classes": ", ".join(state["classes"]),
            "nodes": counts["nodes"],
            "edges": counts["edges"],
            "kinds": ", ".join(state["kinds"]),
            "labels": counts["labels"],
            "pseudo-labels": counts["pseudo_labels"],
            "predictions": counts["predictions"],
            "served": served + ", pinned" * state["pinned"] if counts["predictions"] else None,
            "weights": pairs({view: f"{to:.2f}" for view, to in (state["weights"] or {}).items()}),
            "language": state["language"],
            "retention": days and counted(days, "day"),
        }
    )


def _questions(graph: Graph, arguments: Arguments, out: Output) -> None:
    if arguments.add is not None and arguments.delete is not None:
        raise Invalid("Give --add or --delete, not both.")
    if arguments.add is not None:
        descriptions, config = parsing.assigned(arguments.describe), parsing.typed(arguments.config)
        graph.add_question(
            arguments.add, arguments.classes, descriptions=descriptions, config=config
        )
    elif arguments.classes or arguments.describe or arguments.config:
        raise Invalid("--classes, --describe and --config are for a new question. Add --add NAME.")
    elif arguments.delete is not None:
        labels = counted(graph.with_question(arguments.delete).state()["counts"]["labels"], "label")
        confirm(
            f"Delete the question {quoted(arguments.delete)} and its {labels}?", yes=arguments.yes
        )
        graph.delete_question(arguments.delete)
        graph.question = None
    out.json(states := [graph.with_question(name).state() for name in graph.state()["questions"]])
    out.table(
        ("question", "task", "labels", "classes", "state"),
        ((each["question"], each["config"]["task"], *_learning(each)) for each in states),
    )
