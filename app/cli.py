"""The `sitgraph` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sitgraph.app.commands import (
    appeals,
    backups,
    classes,
    graphs,
    labels,
    local,
    parsing,
    predict,
    predictions,
    removal,
    rounds,
    samples,
    serving,
    uploads,
)
from sitgraph.app.commands.output import in_options, safe
from sitgraph.app.commands.parsing import Arguments, StrictParser
from sitgraph.app.errors import Refusal
from sitgraph_core.backbones.registry import BUILT_IN, installed

_DAILY_WORK = (predict, uploads, graphs, labels, predictions, appeals, classes, rounds, removal)


def _parsers() -> tuple[StrictParser, dict[str, StrictParser]]:
    parser = StrictParser(
        prog="sitgraph", description="Classify a text-attributed graph from about 1% of its labels."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (*_DAILY_WORK, serving, backups, samples):
        module.add_to(commands.add_parser)
    _add_reproduce(commands.add_parser("reproduce", help="rerun the paper's experiments"))
    return parser, commands.choices


def main() -> None:
    arguments = _parse()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has all that it wants. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (OSError, Refusal, UnicodeError) as error:
        sys.exit(f"sitgraph: {safe(in_options(str(error)))}")


def _parse() -> Arguments:
    """A command's options may stand between its other arguments, which subparsers do not allow."""
    parser, commands = _parsers()
    name, *rest = sys.argv[1:] or [""]
    if name in commands and name != "datasets":
        return commands[name].parse_intermixed_args(rest)
    return parser.parse_args()


def _add_reproduce(parser: argparse.ArgumentParser) -> None:
    def add_list(name: str, choices: Sequence[str], default: Sequence[str] | None = None) -> None:
        parser.add_argument(
            name, nargs="+", choices=choices, default=default or choices, help="default: all"
        )

    parser.add_argument(
        "graphs",
        type=parsing.path,
        nargs="+",
        metavar="FOLDER",
        help="with nodes.csv and edges.csv",
    )
    parser.add_argument(
        "--out", type=parsing.path, default=Path("reproduction"), help="default: %(default)s"
    )
    add_list("--experiments", ("table1", "figure3", "table2"))
    add_list("--tasks", ("node", "link"))
    add_list("--backbones", list(installed()), BUILT_IN)
    for name, least, default, meaning in (
        ("--seeds", 0, 3, "0 only writes the report"),
        ("--rounds", 2, 3, "T of Algorithm 1"),
        ("--pool-size", 2, 384, "subjects that a round answers for"),
        ("--test-size", 2, 300, "subjects in the test sample"),
    ):
        text = f"{meaning} (default: %(default)s)"
        parser.add_argument(
            name, type=parsing.at_least(least), default=default, metavar="N", help=text
        )
    parser.add_argument(
        "--full", action="store_true", help="no bound on the pool or the test sample"
    )
    parser.set_defaults(run=_reproduce)


def _reproduce(arguments: Arguments) -> None:
    from sitgraph.workers.reproduce.plan import Protocol, plan
    from sitgraph.workers.reproduce.run import reproduce
    from sitgraph_core.config import Config, ModelSettings
    from sitgraph_core.errors import ModelError

    trials = plan(arguments.experiments, arguments.tasks, arguments.backbones, arguments.seeds)
    if arguments.seeds and not trials:
        sys.exit(
            "sitgraph: figure3 is on graphclip and table2 on graphclip and sit, both for nodes."
        )
    sizes = (None, None) if arguments.full else (arguments.pool_size, arguments.test_size)
    protocol = Protocol(arguments.rounds, Config().threshold, *sizes)
    models = ModelSettings(
        **local.read_settings().model_dump(include=set(ModelSettings.model_fields))
    )
    try:
        reproduce(arguments.graphs, trials, protocol, models, arguments.out)
    except ModelError as error:
        sys.exit(f"sitgraph: {error}")


if __name__ == "__main__":
    main()
