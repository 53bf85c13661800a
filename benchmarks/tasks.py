"""Fully labelled graphs as tensors, the labels that a model may see, and its scores."""

import argparse
import json
import random
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch
from sklearn.metrics import average_precision_score, f1_score
from torch import Tensor

from sitgraph.app.demo.dataset import Dataset
from sitgraph_core.config import ModelSettings
from sitgraph_core.graph import Labels
from sitgraph_core.models import Models

Scores = dict[str, float]
QUEUE_BATCH = 5


@cache
def models(tokens: int | None = None) -> Models:
    return Models(ModelSettings(text_encoder_tokens=tokens))


class Task:
    """Rows are shuffled and edges lose their direction, as both can give a label away."""

    def __init__(self, folder: Path, cache_folder: Path) -> None:
        data = Dataset.read(folder)
        self.name, self.rows, self._cache = data.name, list(data.nodes), cache_folder
        random.Random(0).shuffle(self.rows)
        self.texts = [row["text"] for row in self.rows]
        self.classes = sorted({row["label"] for row in self.rows})
        self.truth = torch.tensor([self.classes.index(row["label"]) for row in self.rows])
        numbers = {row["id"]: number for number, row in enumerate(self.rows)}
        ends = [[numbers[edge[end]] for edge in data.edges] for end in ("source", "target")]
        self.edge_index = torch.tensor(ends, dtype=torch.long).sort(dim=0).values
        self.one_percent = max(round(len(self.rows) / 100), 2 * len(self.classes))
        self.queue_budget = max(self.one_percent, 50)
        cache_folder.mkdir(parents=True, exist_ok=True)

    def vectors(self, tokens: int | None = None) -> Tensor:
        """From the first `tokens` of each text; by default as many as the service reads."""
        path = self._cache / f"{self.name}.{tokens or 'default'}.pt"
        if not path.exists():
            torch.save(models(tokens).text_encoder.encode(self.texts), path)
        return torch.load(path).clone()

    def labels(self, nodes: list[int] | Tensor) -> Labels:
        subjects = torch.as_tensor(nodes, dtype=torch.long).sort().values
        return Labels(subjects, self.truth[subjects])

    def random_labels(self, budget: int, seed: int, allowed: Tensor | None = None) -> Labels:
        """The first node of each class in a random order, and then the first of any."""
        order = list(range(len(self.rows)))
        random.Random(seed + 1).shuffle(order)
        if allowed is not None:
            order = [node for node in order if allowed[node]]
        firsts = dict(zip(self.truth[order[::-1]].tolist(), order[::-1], strict=True))
        return self.labels(list(dict.fromkeys([*firsts.values(), *order]))[:budget])

    def chosen_labels(self, choose: Callable[[Labels, int], list[int]], budget: int) -> list[int]:
        """Nodes in the order that `choose(labels so far, count)` asks for them, from no labels."""
        nodes: list[int] = []
        while len(nodes) < budget:
            nodes += choose(self.labels(nodes), min(QUEUE_BATCH, budget - len(nodes)))
        return nodes

    def scores(self, probabilities: Tensor, labels: Labels, among: Tensor | None = None) -> Scores:
        """In percent, over the unlabelled nodes. Calibration is that of the likeliest class."""
        tested = torch.ones(len(self.rows), dtype=torch.bool) if among is None else among.clone()
        tested[labels.subjects] = False
        truth, probabilities = self.truth[tested], probabilities[tested].float()
        confidence, answers = probabilities.max(dim=1)
        excess = confidence - (answers == truth).float()
        gaps = torch.bincount((10 * confidence).long().clamp(max=9), excess)
        rarest = int(self.truth.bincount().argmin())
        shares = {
            "accuracy": (answers == truth).float().mean(),
            "macro-F1": f1_score(truth, answers, labels=self.truth.unique(), average="macro"),
            "calibration error": gaps.abs().sum() / len(truth),
            "Brier score": excess.square().mean(),
            "average precision of the rarest class": average_precision_score(
                truth == rarest, probabilities[:, rarest]
            ),
        }
        return {name: 100 * float(share) for name, share in shares.items()}

    def remembered(self, key: str, measure: Callable[[], Scores]) -> Scores:
        """So that a long benchmark can resume. Delete the cache's JSON files to measure afresh."""
        path = self._cache / f"{self.name} {key}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())


def task_parser(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path, help="each with nodes.csv and edges.csv")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    return parser


def tasks_of(arguments: argparse.Namespace) -> list[Task]:
    return [Task(folder, arguments.cache) for folder in arguments.folders]
