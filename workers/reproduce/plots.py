"""The report's pictures: means, with one standard deviation over seeds to either side."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sitgraph.workers.reproduce.plan import ARMS
from sitgraph.workers.reproduce.summary import Summary

_COLOURS = dict(zip(ARMS, ("#999999", "#0072b2", "#e69f00"), strict=True))
_BAR_WIDTH = 0.27


def bars(cells: Mapping[str, Summary], title: str, path: Path) -> None:
    figure, axes = _figure(title, width=max(4, 1.2 * len(cells)))
    places = np.arange(len(cells))
    for shift, arm in enumerate(ARMS, -1):
        means, spreads = _statistics(cells.values(), arm)
        axes.bar(
            places + shift * _BAR_WIDTH,
            means,
            _BAR_WIDTH,
            yerr=spreads,
            color=_COLOURS[arm],
            label=arm,
        )
    axes.set_xticks(places, [name.replace(" without", "\nwithout") for name in cells])
    axes.set_ylim(0, 100)
    _save(figure, path)


def curves(cells: Mapping[float, Summary], title: str, path: Path) -> None:
    figure, axes = _figure(title, width=5.5)
    for arm in ARMS:
        means, spreads = _statistics(cells.values(), arm)
        axes.errorbar(
            list(cells), means, spreads, marker="o", capsize=3, color=_COLOURS[arm], label=arm
        )
    axes.set(xscale="log", xlabel="Share of the nodes that are labelled")
    axes.set_xticks(list(cells), [f"{100 * ratio:g}%" for ratio in cells])
    _save(figure, path)


def _statistics(cells: Iterable[Summary], arm: str) -> tuple[list[float], list[float]]:
    samples = [cell.values(arm) or [np.nan] for cell in cells]
    spreads = [float(np.std(sample, ddof=1)) if len(sample) > 1 else 0.0 for sample in samples]
    return [float(np.mean(sample)) for sample in samples], spreads


def _figure(title: str, width: float) -> tuple[Figure, Axes]:
    figure = Figure((width, 3.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(ylabel="Accuracy, %")
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _save(figure: Figure, path: Path) -> None:
    figure.legend(loc="outside lower center", ncols=len(ARMS), frameon=False)
    figure.savefig(path)
