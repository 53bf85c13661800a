"""From a PyG `Data` to predictions in one call, with no service. See docs/notebook.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from torch import Tensor
from torch_geometric.data import Data

from sitgraph_core.backbones import registry
from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.config import Config, ModelSettings
from sitgraph_core.graph import Graph
from sitgraph_core.models import Models
from sitgraph_core.pyg_data import read_edges, read_labels, read_texts
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import run_series
from sitgraph_core.tasks import NodeTask
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views


@dataclass(frozen=True)
class Classified:
    """probabilities: [num_nodes, num_classes]; confidence: [num_nodes].

    `weights` says how far the labels bore out each view, and `objections` why rounds were withheld.
    """

    labels: list[str]
    confidence: Tensor
    probabilities: Tensor
    weights: dict[str, float]
    objections: list[str]


def classify(
    data: Data,
    classes: Sequence[str],
    *,
    descriptions: Mapping[str, str] | None = None,
    kinds: Sequence[str] | None = None,
    language: str | None = None,
    settings: ModelSettings | None = None,
    **config: Any,
) -> Classified:
    """Predict each node's class. `config` has the keys of `Config`; `rounds=0` is quickest."""
    chosen, descriptions = _checked(config), descriptions or {}
    classes = _names(classes, "classes")
    if unknown := sorted(descriptions.keys() - set(classes)):
        raise ValueError(f"`descriptions` has {unknown[0]!r}, which is not one of `classes`.")
    texts = read_texts(data)
    labels = read_labels(data, len(texts), len(classes))
    edges, kinds = read_edges(data, len(texts), None if kinds is None else _names(kinds, "kinds"))

    models = _models((settings or ModelSettings()).model_dump_json()).for_language(language)
    graph = Graph(
        texts,
        models.text_encoder.encode(texts),
        edges.ends,
        edges.weights,
        directed=chosen.directed,
        kinds=kinds,
        edge_kind=edges.kinds,
        similar_text=chosen.similar_text,
    )
    transforms, sentences = Transforms(), class_texts(classes, descriptions)
    views = build_views(graph, transforms)
    heads = name_heads(views, sentences, models.text_encoder.encode(sentences), transforms)
    quick = QuickModel(views, labels, heads)
    served, objections = run_series(NodeTask(graph, quick, classes, descriptions), chosen, models)
    confidence, answers = served.probabilities.max(dim=1)
    names = [classes[answer] for answer in answers.tolist()]
    return Classified(names, confidence, served.probabilities, quick.weights_by_name, objections)


def _checked(keys: Mapping[str, Any]) -> Config:
    config = Config(**keys)
    if config.task != "node":
        raise ValueError("`classify` classifies nodes. For links, use the service.")
    if problem := registry.not_installed(config.backbone):
        raise ValueError(f"Here {problem}")
    return config


def _names(given: Sequence[str], argument: str) -> list[str]:
    names = [] if isinstance(given, str) else list(given)
    if not names or len({name for name in names if isinstance(name, str) and name}) < len(names):
        raise ValueError(f"`{argument}` must be a list of names, each different from the others.")
    return names


@lru_cache(maxsize=1)
def _models(settings: str) -> Models:
    """Kept, so that running a cell again does not load them again."""
    return Models(ModelSettings.model_validate_json(settings))
