"""classes: listing and changing them."""

from typing import TYPE_CHECKING

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.output import Output, confirm
from sitgraph.app.commands.parsing import AddParser, Arguments, assigned
from sitgraph.app.errors import Invalid

if TYPE_CHECKING:
    from sitgraph_client import Graph
    from sitgraph_client.options import ClassChange
    from sitgraph_client.replies import ClassesChanged


def add_to(add_parser: AddParser) -> None:
    option = remote.graph_command(add_parser, "classes", _classes, "list or change the classes")
    parsing.add_names(option, "--add", "a retired one gets its labels back", "A,B")
    parsing.add_assignments(option, "--rename", "OLD=NEW", "may be repeated, like the next two")
    parsing.add_assignments(option, "--merge", "CLASS=INTO", "its labels go to the other")
    parsing.add_assignments(option, "--describe", "CLASS=TEXT", "by its name after the change")
    parsing.add_names(option, "--retire", "their labelled posts go back to review", "A,B")
    option("--preview", action="store_true", help="say what this would touch, and change nothing")
    parsing.add_yes(option)
    remote.add_wait(option)


def _classes(graph: Graph, arguments: Arguments, out: Output) -> None:
    change: ClassChange = {
        "add": arguments.add,
        "rename": assigned(arguments.rename),
        "merge": assigned(arguments.merge),
        "describe": assigned(arguments.describe),
        "retire": arguments.retire,
    }
    if not any(change.values()):
        if arguments.preview:
            raise Invalid("--preview needs a change, such as --merge CLASS=INTO.")
        return _list(graph, out)
    if arguments.preview:
        out.json(preview := graph.preview_classes(**change))
        return out.line(f"Nothing was changed. {_summary(preview, 'would be')}")
    if (change["merge"] or change["retire"]) and not arguments.yes:
        confirm(f"{_summary(graph.preview_classes(**change), 'would be')} Go on?", yes=False)
    changed = graph.change_classes(**change)
    return remote.accepted(graph, arguments, out, changed, _summary(changed, "are"))


def _list(graph: Graph, out: Output) -> None:
    out.json(classes := graph.classes())
    out.table(
        ("class", "labels", "predictions", "description"),
        ((c["name"], c["labels"], c["predictions"], c["description"]) for c in classes),
    )


def _summary(changed: ClassesChanged, verb: str) -> str:
    touched = [f"{what.replace('_', ' ')} {n}" for what, n in changed["touched"].items() if n]
    classes = ", ".join(changed["classes"])
    return f"The classes {verb} {classes}. Touched: {', '.join(touched) or 'nothing else'}."
