"""demo and datasets: graphs to try it on."""

from pathlib import Path

from sitgraph.app.commands import parsing, remote
from sitgraph.app.commands.parsing import AddParser, Arguments


def add_to(add_parser: AddParser) -> None:
    demo = add_parser("demo", help="hide most labels of a graph and predict them")
    demo.add_argument("--data", type=parsing.path, help="a folder with nodes.csv and edges.csv")
    demo.set_defaults(run=_demo)

    datasets = add_parser("datasets", help="get the paper's benchmarks")
    actions = datasets.add_subparsers(required=True, metavar="ACTION")
    get = actions.add_parser("get", help="download one and convert it to a graph folder")
    get.add_argument("name", choices=("cora", "wiki-cs", "arxiv"))
    get.add_argument(
        "--out",
        type=parsing.path,
        metavar="FOLDER",
        help="a new or empty folder (default: the name)",
    )
    get.add_argument(
        "--from",
        dest="given",
        type=parsing.path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="files that you downloaded, or their folder",
    )
    get.set_defaults(run=_get_dataset)


def _demo(arguments: Arguments) -> None:
    from sitgraph.app.demo.run import run_demo

    with remote.refusing():
        run_demo(arguments.data)


def _get_dataset(arguments: Arguments) -> None:
    from sitgraph.app.datasets.service import SOURCES, get_dataset

    get_dataset(SOURCES[arguments.name], arguments.out or Path(arguments.name), arguments.given)
