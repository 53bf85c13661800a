"""The `sitgraph` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import socket
import sys
from pathlib import Path

_SHUTDOWN_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="sitgraph", description="Classify a text-attributed graph from about 1% of its labels."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run the API and its worker")
    serve.add_argument("--home", type=Path, help="where the data is kept (default: ~/.sitgraph)")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.set_defaults(run=_serve)

    demo = commands.add_parser("demo", help="hide most labels of a graph and predict them")
    demo.add_argument("--data", type=Path, help="a folder with nodes.csv and edges.csv")
    demo.set_defaults(run=_demo)

    datasets = commands.add_parser("datasets", help="get the paper's benchmarks")
    actions = datasets.add_subparsers(required=True, metavar="ACTION")
    get = actions.add_parser("get", help="download one and convert it to a graph folder")
    get.add_argument("name", choices=("cora", "wiki-cs", "arxiv"))
    get.add_argument(
        "--out", type=Path, metavar="FOLDER", help="a new or empty folder (default: the name)"
    )
    get.add_argument(
        "--from",
        dest="given",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="files that you downloaded, or their folder",
    )
    get.set_defaults(run=_get_dataset)

    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"sitgraph: {error}")


def _serve(arguments: argparse.Namespace) -> None:
    import uvicorn
    from pydantic import ValidationError
    from sqlalchemy.exc import DatabaseError

    from sitgraph.app.api import create_api
    from sitgraph.app.auth.token import token_path
    from sitgraph.app.settings import Settings

    try:
        settings = Settings(home=arguments.home.expanduser()) if arguments.home else Settings()
    except ValidationError as error:
        sys.exit(
            "\n".join(f"SITGRAPH_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        )
    try:
        family = socket.AF_INET6 if ":" in arguments.host else socket.AF_INET
        listener = socket.create_server((arguments.host, arguments.port), family=family)
    except (OSError, OverflowError) as error:
        sys.exit(f"sitgraph: cannot listen: {error}. Choose another --port or --host.")
    try:
        api = create_api(settings)
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "orig", error)
        sys.exit(f"sitgraph: cannot open the data in {settings.home}: {cause}. Check --home.")
    print(f"Serving on {arguments.host}:{listener.getsockname()[1]}", flush=True)
    if not settings.admin_token:
        print(f"The admin token is in {token_path(settings)}", flush=True)
    # Paths hold node ids, which are users' data, so requests are not logged.
    config = uvicorn.Config(api, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    uvicorn.Server(config).run([listener])


def _demo(arguments: argparse.Namespace) -> None:
    from sitgraph.app.demo.run import run_demo
    from sitgraph.app.errors import Refusal
    from sitgraph.app.local_service import ServiceError

    try:
        run_demo(arguments.data)
    except (Refusal, ServiceError) as error:
        sys.exit(f"sitgraph: {error}")


def _get_dataset(arguments: argparse.Namespace) -> None:
    from sitgraph.app.datasets.service import SOURCES, get_dataset
    from sitgraph.app.errors import Refusal

    out = (arguments.out or Path(arguments.name)).expanduser()
    try:
        get_dataset(SOURCES[arguments.name], out, [path.expanduser() for path in arguments.given])
    except Refusal as error:
        sys.exit(f"sitgraph: {error}")


if __name__ == "__main__":
    main()
