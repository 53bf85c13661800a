"""Link prediction from 1% of the edges: the default config beside PyG's VGAE and text alone."""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import mean, stdev

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch_geometric.nn import VGAE, GCNConv
from torch_geometric.utils import to_undirected

from benchmarks.measure import print_table
from benchmarks.tasks import Scores, Task, models, task_parser, tasks_of
from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.config import Config
from sitgraph_core.examples import Head
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.links.pairs import draw_examples, edge_codes, pair_ends
from sitgraph_core.links.task import LinkTask
from sitgraph_core.rounds import Checkpoint, run_round
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views

_TESTED, _LABELLED = 0.1, 0.01
Scorer = Callable[[Tensor], Tensor]


def ours(graph: Graph, labels: Labels, seed: int, rounds: int) -> Scorer:
    """What the service comes to serve: the linear head of the last sound round."""
    features = PairFeatures(graph, build_views(graph, Transforms()))
    task, config = LinkTask.with_unlabelled(features, labels, None), Config(task="link", seed=seed)
    served, checkpoint = Head(task.quick.weight, task.quick.bias), Checkpoint.initial()
    for number in range(1, rounds + 1):
        outcome = run_round(build(Setup(task, config, models(), round_number=number)), checkpoint)
        print(f"Round {number}: {outcome.objection or 'served'}", file=sys.stderr)
        if not outcome.objection:
            served, checkpoint = outcome.stand_in, outcome.checkpoint
        if outcome.settled:
            break
    return lambda pairs: served.logits(features(pairs)).diff(dim=1)[:, 0]


class _Encoder(nn.Module):
    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.shared = GCNConv(in_channels, 32, cached=True)
        self.heads = nn.ModuleList(GCNConv(32, 16, cached=True) for _ in range(2))

    def forward(self, x: Tensor, edges: Tensor) -> tuple[Tensor, ...]:
        hidden = self.shared(x, edges).relu()
        return tuple(head(hidden, edges) for head in self.heads)


def vgae(graph: Graph, labels: Labels, seed: int) -> Scorer:
    """The sizes of Kipf and Welling (2016). It learns from every visible edge."""
    torch.manual_seed(seed)
    x, edges = graph.text_vectors, to_undirected(graph.edge_index)
    x = torch.nn.functional.normalize(x - x.mean(dim=0))
    model = VGAE(_Encoder(x.shape[1]))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(200):
        optimizer.zero_grad()
        (model.recon_loss(model.encode(x, edges), edges) + model.kl_loss() / len(x)).backward()
        optimizer.step()
    z = model.eval().encode(x, edges).detach()
    return _with_threshold(lambda pairs: z[pairs].prod(dim=1).sum(dim=1), labels)


def text_cosine(graph: Graph, labels: Labels, seed: int) -> Scorer:
    return _with_threshold(lambda pairs: graph.text_vectors[pairs].prod(dim=1).sum(dim=1), labels)


def _with_threshold(score: Scorer, labels: Labels) -> Scorer:
    """The labelled pairs place the boundary."""
    model = LogisticRegression(C=1e4).fit(score(_ends(labels))[:, None], labels.classes)
    return lambda pairs: torch.from_numpy(model.decision_function(score(pairs)[:, None]))


def _ends(labels: Labels) -> Tensor:
    return torch.from_numpy(pair_ends(labels.subjects.numpy()))


METHODS: dict[str, Callable[[Graph, Labels, int], Scorer]] = {
    "text-cosine": text_cosine,
    "vgae": vgae,
    "quick": partial(ours, rounds=0),
    "default": partial(ours, rounds=Config().rounds),
}


def measure(task: Task, method: str, seed: int) -> Scores:
    """The tested and the labelled edges are both hidden. Each comes with a non-edge."""
    edges = edge_codes(task.edge_index.T.numpy())
    tested, labelled = round(_TESTED * len(edges)), round(_LABELLED * len(edges))
    drawn = np.stack(
        draw_examples(edges, len(task.texts), tested + labelled, np.random.default_rng(seed))
    )
    test, labels = (
        Labels(torch.from_numpy(part.flatten()), torch.arange(2).repeat_interleave(part.shape[1]))
        for part in np.split(drawn, [tested], axis=1)
    )
    visible = torch.from_numpy(pair_ends(np.setdiff1d(edges, drawn[1])).T)
    graph, started = Graph(task.texts, task.vectors(), visible), time.perf_counter()
    scores = METHODS[method](graph, labels, seed)(_ends(test))
    return {
        "AUC": 100 * roc_auc_score(test.classes, scores),
        "accuracy": 100 * float(((scores > 0) == test.classes).float().mean()),
        "seconds": time.perf_counter() - started,
    }


def main() -> None:
    parser = task_parser(__doc__, seeds=3)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments, rows = parser.parse_args(), []
    for task in tasks_of(arguments):
        for method in arguments.methods:
            runs = [
                task.remembered(f"links {method} {seed}", partial(measure, task, method, seed))
                for seed in range(arguments.seeds)
            ]
            columns = ([run[name] for run in runs] for name in runs[0])
            rows.append(
                [
                    task.name,
                    method,
                    *(
                        f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if values[1:] else "")
                        for values in columns
                    ),
                ]
            )
    print_table(["Graph", "Method", "AUC", "Accuracy", "Seconds"], rows)


if __name__ == "__main__":
    main()
