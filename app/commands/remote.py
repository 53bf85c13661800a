"""Commands that talk to a server: their common options, the token, and waiting."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sitgraph.app.commands import parsing
from sitgraph.app.commands.output import Output, note
from sitgraph.app.commands.parsing import AddOption, AddParser, Arguments
from sitgraph.app.errors import Refusal

if TYPE_CHECKING:
    from sitgraph_client import Client, Graph
    from sitgraph_client.replies import Training


def server_command(
    add_parser: AddParser, name: str, run: Callable[[Client, Arguments, Output], None], help: str
) -> AddOption:
    def connected(arguments: Arguments) -> None:
        from sitgraph_client import Client

        with refusing(), Client(arguments.server, _token(arguments), retries=4) as client:
            run(client, arguments, Output(as_json=arguments.json))

    parser = add_parser(name, help=help, description=help, allow_abbrev=False)
    parser.set_defaults(run=connected)
    parsing.add_json(parser.add_argument)
    option = parser.add_argument_group("the server").add_argument
    option("--server", metavar="URL", help="default: SITGRAPH_URL, or http://127.0.0.1:8000")
    option("--token", help="default: SITGRAPH_TOKEN, or on this machine the admin token")
    option("--home", type=parsing.path, help="where that admin token is (default: ~/.sitgraph)")
    return parser.add_argument


def graph_command(
    add_parser: AddParser, name: str, run: Callable[[Graph, Arguments, Output], None], help: str
) -> AddOption:
    def on_graph(client: Client, arguments: Arguments, out: Output) -> None:
        run(client.graph(arguments.graph, arguments.question), arguments, out)

    option = server_command(add_parser, name, on_graph, help)
    option("graph", metavar="GRAPH", help="its id, or its name if no other graph has it")
    option("--question", metavar="NAME", help="default: the graph's first")
    return option


@contextmanager
def refusing() -> Iterator[None]:
    """`main` cannot name the client's errors, since importing it would slow --help."""
    from sitgraph_client import SitGraphError

    try:
        yield
    except SitGraphError as error:
        raise Refusal(str(error)) from None


def _token(arguments: Arguments) -> str:
    """The admin token is for the server on this machine, and is never sent to another."""
    from sitgraph_client.address import is_loopback, server_url

    if token := arguments.token or os.environ.get("SITGRAPH_TOKEN"):
        return token
    if not is_loopback(server_url(arguments.server)):
        raise Refusal("A server on another machine needs a token. Set SITGRAPH_TOKEN.")
    if token := os.environ.get("SITGRAPH_ADMIN_TOKEN"):
        return token
    home = arguments.home or Path(os.environ.get("SITGRAPH_HOME") or "~/.sitgraph").expanduser()
    try:
        return (home / "admin-token").read_text()
    except FileNotFoundError:
        raise Refusal(
            f"There is no token in {home}. Start `sitgraph serve`, give the --home that it has, "
            "or set SITGRAPH_TOKEN."
        ) from None


def add_timeout(option: AddOption) -> None:
    option("--timeout", type=parsing.seconds, metavar="SECONDS", help="wait no longer than this")


def add_wait(option: AddOption) -> None:
    option("--wait", action="store_true", help="until the work that this causes is published")
    add_timeout(option)


def wait_if_asked(graph: Graph, arguments: Arguments) -> bool:
    if is_asked := arguments.wait or arguments.timeout is not None:
        graph.wait(arguments.timeout)
    return is_asked


def accepted(
    graph: Graph, arguments: Arguments, out: Output, reply: Training, summary: str
) -> None:
    """Tell of a write, and of the learning that follows it."""
    out.json(reply)
    out.line(summary)
    if reply["round"]:
        out.line(f"Round {reply['round']} will learn from this.")
    elif reply["reason"] and not out.as_json:
        note(reply["reason"])
    wait_if_asked(graph, arguments)
