"""Accuracy for a budget of labels, beside the peers, on the same splits."""

from functools import partial
from statistics import mean

import torch

from benchmarks.measure import print_table
from benchmarks.ours import OURS, queue
from benchmarks.peers import PEERS, least_sure_first
from benchmarks.tasks import Scores, Task, task_parser, tasks_of

LEARNERS = PEERS | OURS


def measure(task: Task, model: str, way: str, budget: int, seed: int) -> Scores:
    """`way` is `random`, `chosen`, or the column whose values are held out one at a time."""
    learner = LEARNERS[model]
    if way == "random":
        labels = task.random_labels(budget, seed)
    elif way == "chosen" and model in OURS:
        labels = task.labels(queue(task, budget, seed))
    elif way == "chosen":
        labels = task.labels(least_sure_first(task, learner, budget, seed))
    else:
        return averaged(
            [
                _held_out(task, model, way, value, budget, seed)
                for value in sorted({row[way] for row in task.rows})
            ]
        )
    return task.scores(learner(task, labels, seed), labels)


def _held_out(task: Task, model: str, column: str, value: str, budget: int, seed: int) -> Scores:
    """The group stays in the graph, but none of its nodes has a label."""
    group = torch.tensor([row[column] == value for row in task.rows])
    labels = task.random_labels(budget, seed, allowed=~group)
    return task.scores(LEARNERS[model](task, labels, seed), labels, among=group)


def averaged(runs: list[Scores]) -> Scores:
    return {name: mean(run[name] for run in runs) for name in runs[0]}


def over_seeds(task: Task, model: str, way: str, budget: int, seeds: int) -> Scores:
    return averaged(
        [
            task.remembered(
                f"{model} {way} {budget} {seed}", partial(measure, task, model, way, budget, seed)
            )
            for seed in range(seeds)
        ]
    )


def main() -> None:
    parser = task_parser(__doc__, seeds=5)
    parser.add_argument("--models", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--budget", type=int, help="default 1%%, and at least 50 with --chosen")
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--chosen", action="store_true", help="each model chooses its labels")
    ways.add_argument("--hold-out", metavar="COLUMN", help="test on each of its values in turn")
    arguments = parser.parse_args()
    tasks, way = (
        tasks_of(arguments),
        arguments.hold_out or ("chosen" if arguments.chosen else "random"),
    )

    results: dict[str, list[Scores]] = {model: [] for model in arguments.models}
    for task in tasks:
        budget = arguments.budget or (task.queue_budget if arguments.chosen else task.one_percent)
        for model, row in results.items():
            row.append(over_seeds(task, model, way, budget, arguments.seeds))
    for name in results[arguments.models[0]][0]:
        print()
        print_table(
            [name, *(task.name for task in tasks), "mean"],
            [
                [model, *(f"{scores[name]:.1f}" for scores in [*row, averaged(row)])]
                for model, row in results.items()
            ],
        )


if __name__ == "__main__":
    main()
