"""Learning curves as a picture: macro-F1 against the number of labels."""

from functools import partial
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.labels import LEARNERS
from benchmarks.ours import OURS, queue
from benchmarks.peers import least_sure_first
from benchmarks.tasks import Scores, Task, task_parser, tasks_of

BUDGETS = (15, 25, 50, 100, 150)
# By legend: the model, whether it chooses its labels, and its colour.
CURVES = {
    "SIT-Graph, queue": ("no-language-model", True, "#0072b2"),
    "SIT-Graph, random": ("no-language-model", False, "#0072b2"),
    "PageRank, least sure": ("pagerank", True, "#d55e00"),
    "PageRank, random": ("pagerank", False, "#d55e00"),
    "Text, least sure": ("text", True, "#555555"),
    "Text, random": ("text", False, "#555555"),
}
_COLUMNS = 4


def curve(task: Task, model: str, chosen: bool, seed: int) -> Scores:
    learner, most = LEARNERS[model], max(BUDGETS)
    if not chosen:
        sets = [task.random_labels(budget, seed) for budget in BUDGETS]
    else:
        order = (
            queue(task, most, seed)
            if model in OURS
            else least_sure_first(task, learner, most, seed)
        )
        sets = [task.labels(order[:budget]) for budget in BUDGETS]
    return {
        str(len(labels)): task.scores(learner(task, labels, seed), labels)["macro-F1"]
        for labels in sets
        if len(labels.classes.unique()) > 1
    }


def main() -> None:
    parser = task_parser(__doc__, seeds=3)
    parser.add_argument("--picture", type=Path, default=Path("docs/learning-curves.png"))
    arguments = parser.parse_args()
    tasks = tasks_of(arguments)
    rows = -(-len(tasks) // _COLUMNS)
    figure = Figure(figsize=(12, 2.9 * rows + 0.5), layout="constrained")
    for place, task in enumerate(tasks, start=1):
        axes = figure.add_subplot(rows, _COLUMNS, place, title=task.name, xscale="log")
        for legend, (model, chosen, colour) in CURVES.items():
            runs = [
                task.remembered(f"curve {legend} {seed}", partial(curve, task, model, chosen, seed))
                for seed in range(arguments.seeds)
            ]
            budgets = [budget for budget in BUDGETS if all(str(budget) in run for run in runs)]
            scores = [mean(run[str(budget)] for run in runs) for budget in budgets]
            axes.plot(budgets, scores, "o-" if chosen else ".--", color=colour, label=legend, ms=4)
        axes.set_xticks(BUDGETS, map(str, BUDGETS))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(CURVES))
    figure.supxlabel("Labels")
    figure.supylabel("Macro-F1")
    figure.savefig(arguments.picture, dpi=90)


if __name__ == "__main__":
    main()
