"""A tenth of 200 labels are flipped: how many are among the 20 most suspect, beside cleanlab?"""

from statistics import mean

import torch
from cleanlab.rank import get_label_quality_scores
from sklearn.model_selection import cross_val_predict

from benchmarks.measure import print_table
from benchmarks.ours import quick_model
from benchmarks.peers import logistic_regression, pagerank_features, text_features
from benchmarks.tasks import Task, task_parser, tasks_of
from sitgraph_core.graph import Labels
from sitgraph_core.suspects import find_suspects

LABELS, FLIPPED = 200, 20


def found(task: Task, seed: int) -> dict[str, int]:
    generator, size = torch.Generator().manual_seed(seed), len(task.classes)
    clean = task.random_labels(LABELS, seed)
    rows, classes = torch.randperm(LABELS, generator=generator)[:FLIPPED], clean.classes.clone()
    classes[rows] = (classes[rows] + torch.randint(1, size, (FLIPPED,), generator=generator)) % size

    ours = find_suspects(quick_model(task, Labels(clean.subjects, classes)), FLIPPED)
    suspects = {"SIT-Graph": torch.tensor([suspect.node for suspect in ours])}
    for name, features in (("text", text_features), ("PageRank", pagerank_features)):
        x, y = features(task)[clean.subjects].numpy(), classes.numpy()
        held_out = cross_val_predict(logistic_regression(), x, y, method="predict_proba")
        worst = get_label_quality_scores(y, held_out).argsort()[:FLIPPED]
        suspects[f"cleanlab, {name}"] = clean.subjects[worst]
    return {
        name: int(torch.isin(nodes, clean.subjects[rows]).sum()) for name, nodes in suspects.items()
    }


def main() -> None:
    arguments = task_parser(__doc__, seeds=30).parse_args()
    rows = []
    for task in tasks_of(arguments):
        runs = [found(task, seed) for seed in range(arguments.seeds)]
        rows.append([task.name, *(f"{mean(run[name] for run in runs):.1f}" for name in runs[0])])
    print_table(["Graph", *runs[0]], rows)


if __name__ == "__main__":
    main()
