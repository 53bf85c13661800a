"""Running the trials that are not yet done, and writing the report."""

import multiprocessing
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import transformers
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from sitgraph.app.errors import Invalid
from sitgraph.app.terminal import terminal
from sitgraph.workers.reproduce.benchmark import Benchmark, Splits
from sitgraph.workers.reproduce.folder import Folder
from sitgraph.workers.reproduce.plan import Protocol, Trial
from sitgraph.workers.reproduce.report import write_report
from sitgraph.workers.reproduce.trials import run_trial
from sitgraph_core.backbones import registry
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import ModelError
from sitgraph_core.hardware import Hardware
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress


@dataclass(frozen=True)
class _Batch:
    """Trials of one task and backbone, with how many of all trials are `done` before them."""

    graph: Path
    folder: Folder
    trials: list[Trial]
    done: int
    total: int


def reproduce(
    graphs: Sequence[Path],
    trials: Sequence[Trial],
    protocol: Protocol,
    settings: ModelSettings,
    out: Path,
) -> None:
    if len({graph.resolve().name for graph in graphs}) < len(graphs):
        raise Invalid(
            "Two of the folders have the same name, by which results are listed. Rename one."
        )
    for graph in graphs:
        Benchmark(graph).require({trial.task for trial in trials})
    folders = {graph: Folder.of(out, graph, protocol, settings) for graph in graphs}
    waiting = {graph: sorted(set(trials) - set(folders[graph].results())) for graph in graphs}
    total = len(graphs) * len(trials)
    done = total - sum(map(len, waiting.values()))
    terminal.print(f"{done} of {total} trials are done. If interrupted, the same command goes on.")
    try:
        for graph, folder in folders.items():
            for _, group in groupby(waiting[graph], lambda trial: (trial.task, trial.backbone)):
                batch = _Batch(graph, folder, list(group), done, total)
                _run_apart(batch, protocol, settings)
                done += len(batch.trials)
    finally:
        results = {graph.resolve().name: folder.results() for graph, folder in folders.items()}
        if any(results.values()):
            terminal.print(f"The report is {write_report(results, protocol, out)}")


def _run_apart(batch: _Batch, protocol: Protocol, settings: ModelSettings) -> None:
    """In a process of its own, whose peak memory is then that backbone's."""
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_run, args=(batch, protocol, settings), daemon=True)
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    if process.exitcode:
        cause = (
            "it was killed, most likely for lack of memory" if process.exitcode < 0 else "see above"
        )
        raise ModelError(f"{batch.trials[0].backbone} failed: {cause}. Finished trials are kept.")


def _run(batch: _Batch, protocol: Protocol, settings: ModelSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    transformers.logging.disable_progress_bar()
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Bars(*columns, console=terminal, transient=True) as bars:
        bar = bars.add_task("encoding", total=batch.total, completed=batch.done)
        try:
            benchmark, models = Benchmark(batch.graph), _models(batch.trials[0].backbone, settings)
            splits = Splits(benchmark, models, batch.folder.path, protocol.test_size)
            for number, trial in enumerate(batch.trials, batch.done + 1):
                title = f"{benchmark.name}, {trial}"

                def show(phase: str, *_: object, title: str = title) -> None:
                    _stop_if_orphaned()
                    bars.update(bar, description=f"{title}: {phase}")

                split = splits.of(trial.task, trial.ratio, trial.seed)
                result = run_trial(trial, split, protocol, models, batch.folder, Progress(show))
                batch.folder.save(trial, result)
                figures = f"accuracy {result.scores['accuracy']:.1f}"
                terminal.print(
                    f"{number}/{batch.total} {title}: {figures} in {result.seconds:.0f} s"
                )
                bars.advance(bar)
        except ModelError as error:
            sys.exit(f"sitgraph: {error}")


def _stop_if_orphaned() -> None:
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        sys.exit(1)


def _models(backbone: str, settings: ModelSettings) -> Models:
    """Long prompts get twice the usual cache, so that the test sample's are read only once."""
    if settings.prefix_cache_bytes is None and issubclass(
        registry.installed()[backbone].load(), Prompted
    ):
        budget = 2 * Hardware.detect(settings).defaults.prefix_cache_bytes
        settings = settings.model_copy(update={"prefix_cache_bytes": budget})
    return Models(settings)
