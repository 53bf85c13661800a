"""Simulated audits of a real model: how often a threshold or an interval proves wrong.

Each audit is read at several sizes, and counts as wrong if its threshold is wrong at any of them,
for the nodes that it has left unlabelled.
"""

import numpy as np

from benchmarks.measure import print_table
from benchmarks.ours import queue, without_language_model
from benchmarks.tasks import Task, task_parser, tasks_of
from sitgraph_core.audit.rates import accuracy, class_rates
from sitgraph_core.audit.sample import BANDS, UNANSWERED, Sample, extended, sampling_probabilities
from sitgraph_core.audit.thresholds import find_threshold

SIZES = (50, 100, 150, 200, 300, 400, 600, 800)
INTERVAL_SIZE = 200
TARGETS = (0.5, 0.8, 0.9, 0.95)


def simulate(task: Task, audits: int, *, commonest: bool) -> list[str]:
    """For the rarest or the commonest class, under a model that learned from the queue's labels."""
    labels = task.labels(queue(task, task.queue_budget, seed=0))
    scores = without_language_model(task, labels, seed=0).double().numpy()
    answers, confidence, truth = scores.argmax(1), scores.max(1), task.truth.numpy()
    population = ~np.isin(np.arange(len(truth)), labels.subjects)
    by_size = sorted(np.unique(answers[population]), key=lambda answer: (truth == answer).sum())
    focus = by_size[-1 if commonest else 0]
    chances = sampling_probabilities(answers, confidence, population, focus)
    flagged, is_so = population & (answers == focus), population & (truth == focus)

    def precision(cut: float, among: np.ndarray = population) -> float:
        return float(is_so[among & flagged & (confidence >= cut)].mean())

    # The hardest targets to refuse are those that a candidate threshold only just misses.
    cuts = np.quantile(confidence[flagged], 1 - BANDS, method="higher")
    near_misses = [precision(cut) + 0.001 for cut in cuts if 0.02 < precision(cut) < 0.99]
    targets = [*TARGETS, *near_misses]
    actual = (answers == truth)[population].mean(), precision(0), flagged[is_so].mean()

    rng = np.random.default_rng(0)
    wrong, covered = np.zeros((audits, len(targets)), bool), np.zeros((audits, 3), bool)
    needed = np.full((audits, len(targets)), np.inf)
    for audit in range(audits):
        draws = np.zeros(0, int)
        for size in SIZES:
            draws = extended(draws, chances, size, rng)
            sample = Sample.answered(chances, draws, truth)
            known = np.full(len(truth), UNANSWERED)
            known[draws] = truth[draws]
            for place, target in enumerate(targets):
                cut = find_threshold(sample, known, flagged, confidence, focus, target).confidence
                if cut is not None:
                    wrong[audit, place] |= precision(cut, known == UNANSWERED) < target
                    needed[audit, place] = min(needed[audit, place], sample.labels)
            if size == INTERVAL_SIZE:
                rates = class_rates(sample, answers, focus)
                measured = accuracy(sample, answers), rates.precision, rates.recall
                covered[audit] = [
                    r.low <= a <= r.high for r, a in zip(measured, actual, strict=True)
                ]

    typical = np.quantile(needed[:, : len(TARGETS)], 0.5, axis=0, method="lower")
    return [
        f"{task.name}, {task.classes[focus]} ({is_so.sum() / population.sum():.0%})",
        f"{max(map(precision, cuts)):.0%}",
        f"{wrong.mean(axis=0).max():.1%}",
        " / ".join(f"{size:.0f}" if np.isfinite(size) else "none" for size in typical),
        " / ".join(f"{share:.1%}" for share in covered.mean(axis=0)),
    ]


def main() -> None:
    parser = task_parser(__doc__, seeds=200)
    parser.add_argument("--commonest", action="store_true", help="that class, not the rarest")
    arguments = parser.parse_args()
    header = [
        "Graph and class",
        "Best precision",
        "Wrong thresholds, worst target",
        f"Median labels for {' / '.join(f'{target:.0%}' for target in TARGETS)}",
        "Intervals that hold: accuracy / precision / recall",
    ]
    print_table(
        header,
        [
            simulate(task, arguments.seeds, commonest=arguments.commonest)
            for task in tasks_of(arguments)
        ],
    )


if __name__ == "__main__":
    main()
