"""Tables and plots of whichever trials are done."""

import csv
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from sitgraph.workers.reproduce import plots
from sitgraph.workers.reproduce.folder import Result
from sitgraph.workers.reproduce.plan import (
    ABLATED_BACKBONES,
    ABLATED_PARTS,
    ARMS,
    RATIO,
    RATIO_BACKBONE,
    RATIOS,
    Protocol,
    Trial,
)
from sitgraph.workers.reproduce.summary import Summary

_ARM_COLUMNS = ("Vanilla", "`paper`", "Gain", "`guarded`")
_COST_COLUMNS = ("Label-free stages, s", "Slowest trial, s", "Median trial, s", "Peak memory, GB")
_TASKS = {"node": "node classification", "link": "link prediction"}
_PARTS = {"": "nothing", "gnn": "the GNN", "projector": "the projector", "filter": "the filter"}


def write_report(
    results: Mapping[str, Mapping[Trial, Result]], protocol: Protocol, out: Path
) -> Path:
    lines = [
        "# Results\n",
        "Each backbone's own accuracy in percent: the mean over seeds ± their standard deviation. "
        f"Each has had {protocol.rounds} rounds. Vanilla learns from the labels alone, `paper` "
        f"also from its own answers above ξ = {protocol.threshold}, and `guarded` from the quick "
        f"model's too. Pool: {protocol.pool_size or 'everything'}. Test sample: "
        f"{f'at most {protocol.test_size}' if protocol.test_size else 'everything held out'}.\n",
    ]
    for graph, own in results.items():
        summary = Summary(own)
        for task in _TASKS:
            lines += _table_1(graph, task, summary, out)
        lines += _figure_3(graph, summary, out) + _table_2(graph, summary)
    _write_csv(results, out / "results.csv")
    (path := out / "report.md").write_text("\n".join(lines), encoding="utf-8")
    return path


def _table_1(graph: str, task: str, summary: Summary, out: Path) -> list[str]:
    cells = summary.variants(task)
    if not cells:
        return []
    header = ["Backbone", "Seeds", *_ARM_COLUMNS]
    rows = [[name, str(cell.seeds), *_arms(cell)] for name, cell in cells.items()]
    if task == "link":
        header.append("AUC of the three")
        for row, cell in zip(rows, cells.values(), strict=True):
            row.append(" / ".join(_mean(cell.values(arm, "AUC")) for arm in ARMS))
    picture = f"table1-{graph}-{task}.png"
    plots.bars(cells, f"{graph}, {_TASKS[task]}", out / picture)
    quick = max(cells.values(), key=lambda cell: cell.seeds).quick()
    backbones = sorted({trial.backbone for trial in summary.where(task=task).results})
    costs = [[name, *_costs(summary.where(task=task, backbone=name))] for name in backbones]
    return [
        f"## Table 1: {graph}, {_TASKS[task]}\n",
        *_table(header, rows),
        f"The quick model alone has {_spread(quick)}.\n",
        f"![The same as bars](<{picture}>)\n",
        *_table(["Backbone", *_COST_COLUMNS], costs),
    ]


def _costs(cell: Summary) -> list[str]:
    """The slowest trial is the one that filled the prefix cache."""
    results = cell.results.values()
    return [
        f"{max(result.pretraining_seconds for result in results):.0f}",
        f"{max(result.seconds for result in results):.0f}",
        f"{statistics.median(result.seconds for result in results):.0f}",
        f"{max(result.peak_bytes for result in results) / 1e9:.1f}",
    ]


def _figure_3(graph: str, summary: Summary, out: Path) -> list[str]:
    cells = {
        ratio: summary.where(task="node", backbone=RATIO_BACKBONE, without="", ratio=ratio)
        for ratio in RATIOS
    }
    cells = {ratio: cell for ratio, cell in cells.items() if cell.results}
    if len(cells) < 2:
        return []
    picture = f"figure3-{graph}.png"
    plots.curves(cells, f"{graph}, {RATIO_BACKBONE}", out / picture)
    rows = [[f"{100 * ratio:g}%", str(cell.seeds), *_arms(cell)] for ratio, cell in cells.items()]
    return [
        f"## Figure 3: {graph}, {RATIO_BACKBONE}\n",
        f"![Accuracy against the share of labelled nodes](<{picture}>)\n",
        *_table(["Labelled", "Seeds", *_ARM_COLUMNS], rows),
    ]


def _table_2(graph: str, summary: Summary) -> list[str]:
    if not any(trial.without in ABLATED_PARTS for trial in summary.results):
        return []
    rows = [
        [backbone, words, str(cell.seeds), *_arms(cell)]
        for backbone in ABLATED_BACKBONES
        for part, words in _PARTS.items()
        if (
            cell := summary.where(task="node", backbone=backbone, without=part, ratio=RATIO)
        ).results
    ]
    return [
        f"## Table 2: {graph}\n",
        *_table(["Backbone", "Without", "Seeds", *_ARM_COLUMNS], rows),
    ]


def _arms(cell: Summary) -> list[str]:
    vanilla, paper, guarded = (cell.values(arm) for arm in ARMS)
    return [_spread(vanilla), _spread(paper), _spread(cell.gains(), sign="+"), _spread(guarded)]


def _mean(values: Sequence[float], sign: str = "") -> str:
    return f"{statistics.mean(values):{sign}.1f}" if values else "–"


def _spread(values: Sequence[float], sign: str = "") -> str:
    return _mean(values, sign) + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), ""]


def _write_csv(results: Mapping[str, Mapping[Trial, Result]], path: Path) -> None:
    rows = [
        {
            "graph": graph,
            **asdict(trial),
            "measure": measure,
            "percent": round(value, 2),
        }
        for graph, own in results.items()
        for trial, result in own.items()
        for measure, value in result.scores.items()
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
