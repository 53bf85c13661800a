"""The commands that run and look after the service: serve, worker, backup and restore."""

import argparse
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitgraph.app.commands.parsing import AddParser

if TYPE_CHECKING:
    from sitgraph.app.settings import Settings
    from sitgraph.app.storage.database import Database

_SHUTDOWN_SECONDS, _API_START_SECONDS = 10, 5
_LANES = ("train", "live")


def add_to(add_parser: AddParser) -> None:
    def command(name: str, run: Callable[[argparse.Namespace], None], help: str) -> Any:
        parser = add_parser(name, help=help, description=help)
        parser.add_argument(
            "--home", type=Path, help="where SQLite's data is (default: ~/.sitgraph)"
        )
        parser.set_defaults(run=run)
        return parser.add_argument

    option = command("serve", _serve, "run the API, and without a broker its worker too")
    option("--host", default="127.0.0.1", help="default: %(default)s")
    option("--port", type=int, default=8000, help="default: %(default)s")
    # For a throwaway service, which must not outlive a parent that is killed.
    option("--with-parent", action="store_true", help=argparse.SUPPRESS)

    option = command("worker", _work, "run a Celery worker process for each lane")
    option("--lanes", type=_lanes, default=_LANES, help="train, live or train,live (the default)")
    option("--device", help="auto (the default), cpu, cuda or cuda:N")
    option("--threads", type=int, help="for the train lane (default: one for each core)")
    option("--check", action="store_true", help="only say whether this host's lanes are at work")

    option = command("backup", _back_up, "write all data to one file, also while serving")
    option("file", type=Path)

    option = command("restore", _restore, "load a backup into either database, also while serving")
    option("file", type=Path)
    option("--replace", action="store_true", help="discard what the database holds")


def _lanes(text: str) -> list[str]:
    lanes = [lane.strip() for lane in text.split(",")]
    if not set(lanes) <= set(_LANES):
        raise argparse.ArgumentTypeError("the lanes are train and live")
    return lanes


def read_settings(home: Path | None = None, **options: Any) -> "Settings":
    """Options that are not None replace the environment's."""
    from pydantic import ValidationError

    from sitgraph.app.settings import Settings

    options["home"] = home and home.expanduser()
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        for each in error.errors():
            name = str(each["loc"][0])
            source = f"--{name}" if name in given else f"SITGRAPH_{name.upper()}"
            print(f"{source}: {each['msg'].removeprefix('Value error, ')}", file=sys.stderr)
        sys.exit(1)


@contextmanager
def _opened(settings: "Settings") -> Iterator["Database"]:
    from sqlalchemy.exc import DatabaseError

    from sitgraph.app.errors import DatabaseAway
    from sitgraph.app.storage.database import Database

    with closing(Database(settings)) as database:
        try:
            yield database
        except (OSError, DatabaseError, DatabaseAway) as error:
            cause = str(error.__cause__ or error).splitlines()[0].rstrip(".")
            remedy = "SITGRAPH_DATABASE_URL" if settings.database_url else "--home"
            sys.exit(
                f"sitgraph: cannot use the data in {database.backend}: {cause}. Check {remedy}."
            )


def _serve(arguments: argparse.Namespace) -> None:
    import uvicorn

    from sitgraph.app import logs
    from sitgraph.app.api import create_api
    from sitgraph.app.auth.admin_token import token_path

    settings = read_settings(arguments.home)
    logs.configure(settings.log_level)
    try:
        family = socket.AF_INET6 if ":" in arguments.host else socket.AF_INET
        listener = socket.create_server((arguments.host, arguments.port), family=family)
    except (OSError, OverflowError) as error:
        sys.exit(f"sitgraph: cannot listen: {error}. Choose another --port or --host.")
    with _opened(settings):
        api = create_api(settings)
    logger = logging.getLogger(__name__)
    host, port, *_ = listener.getsockname()
    logger.info("Serving on %s:%s", arguments.host, port)
    if not settings.admin_token:
        logger.info("The admin token is in %s", token_path(settings))
    if link := api.state.sign_in_link.at(host, port):
        invitation = f"Open the console at {link} (the link works once, on this machine)"
        if sys.stderr.isatty():
            print(f"\n{invitation}\n", file=sys.stderr)
        else:
            logger.info(invitation)
    config = uvicorn.Config(
        api, log_config=None, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    server = uvicorn.Server(config)

    def stop_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        server.should_exit = True

    if arguments.with_parent:
        threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    server.run([listener])


def _work(arguments: argparse.Namespace) -> None:
    from sitgraph.app import logs
    from sitgraph.app.jobs import presence
    from sitgraph.app.jobs.supervisor import supervised
    from sitgraph.app.storage.schema import migrate
    from sitgraph.app.storage.sqlite import Sqlite
    from sitgraph.app.tables import Lane

    settings = read_settings(arguments.home, device=arguments.device, threads=arguments.threads)
    if not settings.broker_url:
        sys.exit(
            "sitgraph: set SITGRAPH_BROKER_URL, here and for the API. Without a broker, "
            "`sitgraph serve` runs its own worker."
        )
    logs.configure(settings.log_level)
    with _opened(settings) as database:
        if isinstance(database.backend, Sqlite) and not _appears(database.backend.path):
            sys.exit(
                f"sitgraph: there is no {database.backend}. Set SITGRAPH_DATABASE_URL, or --home, "
                "as the API has it."
            )
        if arguments.check:
            with database.read() as session:
                present = presence.counts(session, socket.gethostname())
            lacking = [presence.lack(lane) for lane in arguments.lanes if not present[lane]]
            sys.exit("\n".join(lacking) or None)
        migrate(database)
    logging.getLogger(__name__).info("Working on %s", database.backend)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with supervised(settings, map(Lane, arguments.lanes)):
        stopping.wait()


def _appears(path: Path) -> bool:
    """An API that was started at the same moment may be about to make it."""
    deadline = time.monotonic() + _API_START_SECONDS
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    return path.exists()


def _back_up(arguments: argparse.Namespace) -> None:
    from sitgraph.app.storage.backup import back_up

    with _opened(read_settings(arguments.home)) as database:
        back_up(database, arguments.file.expanduser())
    print(f"Backed up {database.backend} to {arguments.file}")


def _restore(arguments: argparse.Namespace) -> None:
    from sitgraph.app.storage.backup import restore

    with _opened(read_settings(arguments.home)) as database:
        graphs = restore(database, arguments.file.expanduser(), replace=arguments.replace)
    print(f"Restored {graphs} graph{'s' * (graphs != 1)} into {database.backend}")
