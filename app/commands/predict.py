"""predict: from files to predictions, on a service of its own."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sitgraph.app.commands import file_options, local, parsing, remote, reports
from sitgraph.app.commands.output import Output, counted, pairs
from sitgraph.app.commands.parsing import AddParser, Arguments
from sitgraph.app.errors import Invalid

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def add_to(add_parser: AddParser) -> None:
    help = "label every post of a file, with no server to start"
    parser = add_parser("predict", help=help, description=help, allow_abbrev=False)
    parser.set_defaults(run=_predict)
    option = parser.add_argument
    option("--output", "-o", type=parsing.path, required=True, help=".csv, .jsonl or .parquet")
    option("--with-text", action="store_true", help="write each post's text too")
    parsing.add_json(option)
    file_options.add_for_new_graph(option)


def _predict(arguments: Arguments) -> None:
    from sitgraph.app.commands import local_forms
    from sitgraph.app.local_service import local_service
    from sitgraph_client import exports

    options, out = file_options.for_new_graph(arguments), Output(as_json=arguments.json)
    _check_files(arguments)
    _check_config(options["config"])
    with remote.refusing(), _unwinding():
        format = exports.format_of(arguments.output, "predictions")
        # The output is opened first, so that a wrong path does not cost the whole run.
        with exports.whole(arguments.output) as file:
            report = local_forms.dry_run(options, local.read_settings())
            reports.show(report, out)
            reports.refuse_problems(report)
            _check_labels(report["classes"])
            with TemporaryDirectory(prefix="sitgraph-") as home, local_service(Path(home)) as own:
                graph = own.api.upload(**options)
                state = graph.wait()
                graph.export(file, format=format, text=arguments.with_text)
    out.json({"output": str(arguments.output), "report": report, "counts": state["counts"]})
    predictions = counted(state["counts"]["predictions"], "prediction")
    out.line(f"Wrote {predictions} to {arguments.output}.")


def _check_files(arguments: Arguments) -> None:
    output = arguments.output
    tables = [*(arguments.edges or []), arguments.engagements, arguments.labels]
    for path in filter(None, [*arguments.nodes, *tables]):
        if not path.is_file():
            raise Invalid(f"There is no file {path}. It is read twice, so it cannot be a pipe.")
        if output.exists() and output.samefile(path):
            raise Invalid(f"{output} is an input. Give --output another file.")


def _check_config(config: dict[str, Any]) -> None:
    for key, value in (("task", "link"), ("promote", "manual")):
        if config.get(key) == value:
            raise Invalid(f"{key}={value} needs a server that stays. Use `sitgraph upload`.")


def _check_labels(classes: dict[str, int]) -> None:
    if len(labelled := {name: count for name, count in classes.items() if count}) < 2:
        found = pairs(labelled) or "none"
        raise Invalid(
            f"Learning needs labels of two classes, and the files have {found}. Label a few posts "
            "of each class, and name their column with --label or their file with --labels."
        )


@contextmanager
def _unwinding() -> Iterator[None]:
    """A signal to stop lets the clean-up run, and a second one does not cut it short."""

    def stop(number: int, _: object) -> None:
        for each in _STOPPING:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    # Under nohup, a hang-up stays ignored.
    heeded = [number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
