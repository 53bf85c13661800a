import csv
import os
import signal
import statistics
import subprocess
import sys

import pytest

from sitgraph.app.errors import Invalid
from sitgraph.workers.reproduce.benchmark import Benchmark, Splits
from sitgraph.workers.reproduce.folder import Folder, Result
from sitgraph.workers.reproduce.plan import RATIOS, Protocol, Trial, plan
from sitgraph.workers.reproduce.report import write_report
from sitgraph.workers.reproduce.trials import run_trial
from sitgraph_core.backbones.base import Backbone
from sitgraph_core.backbones.llaga import Llaga
from sitgraph_core.backbones.registry import BUILT_IN
from sitgraph_core.progress import Progress
from tests.toy import write_toy_folder

PROTOCOL = Protocol(rounds=2, threshold=-1, pool_size=30, test_size=20)
EVERYTHING = plan(["table1", "figure3", "table2"], ["node", "link"], BUILT_IN, seeds=3)


@pytest.fixture
def graph(tmp_path):
    return write_toy_folder(tmp_path / "toy")


@pytest.fixture
def splits(graph, models):
    return Splits(Benchmark(graph), models, graph, PROTOCOL.test_size)


@pytest.fixture
def run(splits, models, tmp_path):
    def run_one(task="node", backbone="llaga", without="", arm="paper"):
        trial, split = Trial(task, backbone, without, 0.02, 0, arm), splits.of(task, 0.02, 0)
        return split, run_trial(trial, split, PROTOCOL, models, Folder(tmp_path), Progress())

    return run_one


@pytest.fixture
def command(model_environment, tmp_path):
    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "sitgraph.app.cli", "reproduce", *map(str, arguments)],
            env=os.environ | model_environment,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A shell makes its background jobs ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def test_the_plan_covers_the_papers_experiments_and_runs_no_trial_twice():
    settings = {(trial.task, trial.variant, trial.ratio) for trial in EVERYTHING}
    assert len(set(EVERYTHING)) == len(EVERYTHING) == 9 * len(settings) - 12
    assert {(task, name, 0.01) for task in ("node", "link") for name in BUILT_IN} <= settings
    assert {("node", "graphclip", ratio) for ratio in RATIOS} <= settings
    for name in "graphclip", "sit":
        assert {
            ("node", f"{name} without {part}", 0.01) for part in ("gnn", "projector", "filter")
        } <= settings


@pytest.mark.parametrize("task", ["node", "link"])
def test_seeds_and_ratios_change_the_labels_but_never_the_test_sample(splits, task):
    first, other, more = (splits.of(task, *how) for how in ((0.02, 0), (0.02, 1), (0.05, 0)))
    tested = first.test.subjects.tolist()
    assert len(tested) == 20
    assert first.task.labels.subjects.tolist() != other.task.labels.subjects.tolist()
    assert len(more.task.labels) > len(first.task.labels)
    for split in other, more:
        assert split.test.subjects.tolist() == tested
        assert not set(split.task.labels.subjects.tolist()) & set(tested)


@pytest.mark.parametrize("arm", ["vanilla", "paper", "guarded"])
@pytest.mark.parametrize("task", ["node", "link"])
def test_nothing_learns_from_the_test_sample(run, monkeypatch, task, arm):
    taught, fit = [], Backbone.fit
    monkeypatch.setattr(
        Backbone,
        "fit",
        lambda self, examples: taught.append(examples.labels) or fit(self, examples),
    )
    split, result = run(task, arm=arm)
    first, last = (set(labels.subjects.tolist()) for labels in taught)
    assert len(last) == len(split.task.labels) + result.pseudo_labels
    assert (result.pseudo_labels > 0) == (arm != "vanilla")
    assert not (first | last) & set(split.test.subjects.tolist())
    assert (first == set(split.task.labels.subjects.tolist())) == (arm != "guarded")


def test_the_scores_are_the_backbones_own(run, monkeypatch):
    own = Llaga.log_likelihoods
    monkeypatch.setattr(Llaga, "log_likelihoods", lambda *arguments: 0 * own(*arguments))
    split, result = run(arm="guarded")
    first_class = 100 * (split.test.classes == 0).float().mean().item()
    assert result.scores["accuracy"] == pytest.approx(first_class)
    assert result.quick_accuracy > first_class + 20


@pytest.mark.parametrize(
    ("backbone", "part"),
    [
        ("sit", "head"),
        *((name, part) for name in ("sit", "graphclip") for part in ("gnn", "projector")),
    ],
)
def test_an_ablation_changes_the_model(run, monkeypatch, backbone, part):
    answers = []
    monkeypatch.setattr(
        "sitgraph.workers.reproduce.trials.score",
        lambda given, _: answers.append(given.tolist()) or {"accuracy": 0},
    )
    for without in "", "", part:
        run(backbone=backbone, without=without)
    assert answers[0] == answers[2] != answers[4]


def test_without_the_filter_the_whole_pool_is_pseudo_labelled(splits, models, tmp_path):
    strict, split = Protocol(2, 1.0, 30, 20), splits.of("node", 0.05, 0)
    counts = [
        run_trial(
            Trial("node", "sit", without, 0.05, 0, "paper"),
            split,
            strict,
            models,
            Folder(tmp_path),
            Progress(),
        ).pseudo_labels
        for without in ("", "filter")
    ]
    assert counts == [0, 30 - len(split.task.labels)]


def test_the_report_has_every_table_and_plot_with_means_and_spreads(tmp_path):
    def result(trial):
        accuracy = 50 + trial.seed if trial.arm == "vanilla" else 60 + 2 * trial.seed
        return Result({"accuracy": accuracy, "AUC": 80}, 70, 0, 9, 30, 2e9)

    report = write_report(
        {"toy": {trial: result(trial) for trial in EVERYTHING}}, PROTOCOL, tmp_path
    ).read_text()
    figures = "| 3 | 51.0 ± 1.0 | 62.0 ± 2.0 | +11.0 ± 1.0 | 62.0 ± 2.0 |"
    for row in "llaga", "sit without head", "30%", "graphclip | the projector":
        assert f"| {row} {figures}" in report
    assert "| llaga | 9 | 30 | 30 | 2.0 |" in report
    for name in "table1-toy-node", "table1-toy-link", "figure3-toy":
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert f"{name}.png" in report


def test_other_files_or_options_never_resume_from_these_results(graph, tmp_path, model_settings):
    def folder(protocol=PROTOCOL):
        return Folder.of(tmp_path, graph, protocol, model_settings)

    first = folder()
    assert folder() == first != folder(Protocol(3, -1, 30, 20))
    (graph / "edges.csv").write_text("source,target\n")
    assert folder() != first


def test_the_command_goes_on_after_an_interruption(command, graph, tmp_path):
    arguments = graph, "--backbones", "llaga", "--tasks", "node", "--rounds", "2"
    with command(*arguments) as first:
        next(line for line in first.stdout if line.startswith("1/9"))
        first.send_signal(signal.SIGINT)
        assert "Traceback" not in first.stdout.read()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("reproduction/trials/*/*.json")}
    assert (first.returncode, 0 < len(done) < 9) == (130, True)

    with command(*arguments) as second:
        output = second.stdout.read()
    assert (second.returncode, f"{len(done)} of 9 trials" in output) == (0, True), output
    assert {path: path.stat().st_mtime_ns for path in done} == done
    with (tmp_path / "reproduction/results.csv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (row["arm"], row["measure"]) == ("guarded", "accuracy")
        ]
    values = [float(row["percent"]) for row in rows]
    assert len(values) == 3
    assert f"{statistics.mean(values):.1f} ± " in (tmp_path / "reproduction/report.md").read_text()


def test_a_graph_that_cannot_serve_is_refused_before_any_work(command, graph, tmp_path):
    (graph / "edges.csv").write_text("source,target\nn1,n2\n")
    with command(graph) as process:
        output = process.stdout.read()
    assert (process.returncode, "has 1 edges" in output, "--tasks node" in output) == (
        1,
        True,
        True,
    )
    assert not (tmp_path / "reproduction").exists()


def test_links_need_no_label_column_but_do_need_non_edges(graph):
    (graph / "nodes.csv").write_text("id,text\n" + "".join(f"n{node},x\n" for node in range(90)))
    Benchmark(graph).require(["link"])
    with pytest.raises(Invalid, match="--tasks link"):
        Benchmark(graph).require(["node"])
    edges = "".join(f"n{a},n{b}\n" for a in range(90) for b in range(a))
    (graph / "edges.csv").write_text(f"source,target\n{edges}")
    with pytest.raises(Invalid, match="most pairs are edges"):
        Benchmark(graph).require(["link"])
