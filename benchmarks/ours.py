"""SIT-Graph's core in the shape of the peers: whole, and without some of its parts."""

from functools import cache

import torch
from torch import Tensor

from benchmarks.peers import Learner
from benchmarks.tasks import Task, models
from sitgraph_core import student
from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.config import Config
from sitgraph_core.examples import Responses
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.models import Models
from sitgraph_core.policies import Guarded
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import run_series
from sitgraph_core.selection import Selector
from sitgraph_core.serving import Predictions
from sitgraph_core.tasks import NodeTask
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import Views, build_views


@cache
def _graph(task: Task) -> Graph:
    return Graph(task.texts, task.vectors(), task.edge_index)


def views_and_heads(graph: Graph, classes: list[str], models: Models) -> tuple[Views, Tensor]:
    transforms, texts = Transforms(), class_texts(classes, {})
    views = build_views(graph, transforms)
    return views, name_heads(views, texts, models.text_encoder.encode(texts), transforms)


@cache
def _prepared(task: Task) -> tuple[Views, Tensor]:
    return views_and_heads(_graph(task), task.classes, models())


def quick_model(task: Task, labels: Labels) -> QuickModel:
    views, heads = _prepared(task)
    return QuickModel(views, labels, heads)


def quick(task: Task, labels: Labels, seed: int) -> Tensor:
    return quick_model(task, labels).probabilities


def without_language_model(task: Task, labels: Labels, seed: int) -> Tensor:
    """The default rounds, with the graph encoder's closed-form head answering for itself."""
    model, config = quick_model(task, labels), Config()
    policy = Guarded(config.threshold, model.probabilities)
    pseudo_labels = policy.start(labels, Labels.of({}), same_labels=False)
    for _ in range(config.rounds):
        weight, offsets = student.learn(model, policy.examples(labels, pseudo_labels))
        probabilities = (model.views.x @ weight + offsets).softmax(dim=1)
        responses = Responses(probabilities, 1 + probabilities.amax(dim=1).log())
        pseudo_labels = policy.pseudo_labels(responses, labels, pseudo_labels)
    return Predictions.of_round(responses, model.probabilities, config, "encoder").probabilities


def default(task: Task, labels: Labels, seed: int) -> Tensor:
    """What the service comes to serve."""
    asked = NodeTask(_graph(task), quick_model(task, labels), task.classes)
    return run_series(asked, Config(seed=seed), models())[0].probabilities


def queue(task: Task, budget: int, seed: int) -> list[int]:
    views, heads = _prepared(task)

    def choose(labels: Labels, count: int) -> list[int]:
        model = quick_model(task, labels) if len(labels.classes.unique()) > 1 else None
        reserved = torch.zeros(0, dtype=torch.long)
        selector = Selector(views, heads, task.classes, labels.subjects, reserved, model, seed)
        return [choice.node for choice in selector.most_useful(count)]

    return task.chosen_labels(choose, budget)


OURS: dict[str, Learner] = {
    "quick": quick,
    "no-language-model": without_language_model,
    "default": default,
}
