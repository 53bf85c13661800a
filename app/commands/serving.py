"""serve and worker: the service's own processes."""

import argparse
import logging
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from sitgraph.app.commands import local
from sitgraph.app.commands.parsing import AddParser, Arguments

_SHUTDOWN_SECONDS, _API_START_SECONDS = 10, 5
_LANES = ("train", "live")


def add_to(add_parser: AddParser) -> None:
    option = local.command(
        add_parser, "serve", _serve, "run the API, and without a broker its worker too"
    )
    option("--host", default="127.0.0.1", help="default: %(default)s")
    option("--port", type=int, default=8000, help="default: %(default)s")
    # For a throwaway service, which must not outlive a parent that is killed.
    option("--with-parent", action="store_true", help=argparse.SUPPRESS)

    option = local.command(add_parser, "worker", _work, "run a Celery worker process for each lane")
    option("--lanes", type=_lanes, default=_LANES, help="train, live or train,live (the default)")
    option("--device", help="auto (the default), cpu, cuda or cuda:N")
    option("--threads", type=int, help="for the train lane (default: one for each core)")
    option("--check", action="store_true", help="only say whether this host's lanes are at work")


def _lanes(text: str) -> list[str]:
    lanes = [lane.strip() for lane in text.split(",")]
    if not set(lanes) <= set(_LANES):
        raise argparse.ArgumentTypeError("the lanes are train and live")
    return lanes


def _serve(arguments: Arguments) -> None:
    import uvicorn

    from sitgraph.app import logs
    from sitgraph.app.api import create_api
    from sitgraph.app.auth.admin_token import token_path

    settings = local.read_settings(home=arguments.home)
    logs.configure(settings.log_level)
    try:
        family = socket.AF_INET6 if ":" in arguments.host else socket.AF_INET
        listener = socket.create_server((arguments.host, arguments.port), family=family)
    except (OSError, OverflowError) as error:
        sys.exit(f"sitgraph: cannot listen: {error}. Choose another --port or --host.")
    with local.opened(settings):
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


def _work(arguments: Arguments) -> None:
    from sitgraph.app import logs
    from sitgraph.app.jobs import presence
    from sitgraph.app.jobs.supervisor import supervised
    from sitgraph.app.storage.schema import migrate
    from sitgraph.app.storage.sqlite import Sqlite
    from sitgraph.app.tables import Lane

    settings = local.read_settings(
        home=arguments.home, device=arguments.device, threads=arguments.threads
    )
    if not settings.broker_url:
        sys.exit(
            "sitgraph: set SITGRAPH_BROKER_URL, here and for the API. Without a broker, "
            "`sitgraph serve` runs its own worker."
        )
    logs.configure(settings.log_level)
    with local.opened(settings) as database:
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
