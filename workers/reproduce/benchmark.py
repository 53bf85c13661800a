"""A graph folder as the two tasks, each with a fixed test sample and labels for any seed."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from sitgraph.app.demo.dataset import Dataset
from sitgraph.app.errors import Invalid
from sitgraph.app.uploads.checking import check, new_graph
from sitgraph.app.uploads.content import Findings
from sitgraph.app.uploads.json_body import GraphOutline, JsonContent
from sitgraph.app.validation import parse
from sitgraph.workers.reproduce.folder import write_whole
from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.links.pairs import draw_examples, edge_codes, pair_ends
from sitgraph_core.links.task import LinkTask
from sitgraph_core.models import Models
from sitgraph_core.quick import QuickModel
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.tasks import NodeTask, Task
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import Views, build_views

# Shares of the edges, each with as many non-edges. None of them stays in the graph.
_TEST_EDGES, _TRAINING_EDGES = 0.1, 0.05
_MIN_EDGES = 100


@dataclass(frozen=True)
class Split:
    """The task holds the labels. Nothing learns from `test`, not even as pseudo-labels."""

    task: Task
    test: Labels


class Benchmark:
    """Checked like an upload. Rows are shuffled, as their order can give a label away."""

    def __init__(self, folder: Path) -> None:
        data = Dataset.read(folder, labelled=False)
        order = fixed_sample(len(data.nodes), len(data.nodes)).tolist()
        data = Dataset(data.name, [data.nodes[row] for row in order], data.edges)
        body = parse(GraphOutline, data.upload(data.truth, {}))
        upload = check(JsonContent(body, Findings()), new_graph(body))
        self.name, self.classes, self.ids = data.name, upload.classes, list(upload.numbers)
        self.texts = [node["text"] for block in upload.nodes for node in block]
        self.truth = Labels.of(upload.class_by_subject)
        self.edges = edge_codes(upload.ends())

    def divided(self, test_size: int | None) -> tuple[Labels, Labels]:
        """The test nodes, chosen without regard to their labels, and the others."""
        half = len(self.truth) // 2
        test = self.truth[torch.arange(min(test_size or half, half))]
        return test, self.truth.without(test)

    def require(self, tasks: Collection[str]) -> None:
        if "link" in tasks and len(self.edges) < _MIN_EDGES:
            raise Invalid(
                f"{self.name} has {len(self.edges)} edges, and the link task needs {_MIN_EDGES}. "
                "Add --tasks node."
            )
        if "link" in tasks and math.comb(len(self.texts), 2) < 2 * len(self.edges):
            raise Invalid(
                f"In {self.name} most pairs are edges, so too few are not. Add --tasks node."
            )
        if "node" in tasks and len(self.divided(None)[1].classes.unique()) < 2:
            raise Invalid(
                f"{self.name} has too few labels: half of them must cover two classes. Label more "
                "nodes, or add --tasks link."
            )


class Splits:
    def __init__(
        self, benchmark: Benchmark, models: Models, cache: Path, test_size: int | None
    ) -> None:
        self._benchmark, self._models, self._cache = benchmark, models, cache
        self._test_size = test_size

    def of(self, task: str, ratio: float, seed: int) -> Split:
        return self._links(ratio, seed) if task == "link" else self._nodes(ratio, seed)

    def _nodes(self, ratio: float, seed: int) -> Split:
        """One label of each class, and the rest at random."""
        classes = self._benchmark.classes
        test, others = self._benchmark.divided(self._test_size)
        others = others[fixed_sample(len(others), len(others), seed + 2)]
        firsts = others[_first_of_each_class(others)]
        count = max(round(ratio * len(self._benchmark.texts)), len(firsts))
        labels = (firsts + others.without(firsts))[torch.arange(min(count, len(others)))]
        graph, views, heads = self._whole_graph
        return Split(NodeTask(graph, QuickModel(views, labels, heads), classes), test)

    def _links(self, ratio: float, seed: int) -> Split:
        features, (unlinked, linked), held_out = self._thinned_graph
        tested = min(held_out, (self._test_size or 2 * held_out) // 2)
        training = len(linked) - held_out
        codes = torch.cat(
            [part for side in (unlinked, linked) for part in (side[:tested], side[held_out:])]
        )
        count = max(1, round(ratio * len(self._benchmark.edges)))

        def both_classes(rows: Tensor) -> Labels:
            subjects = torch.cat([rows, rows + tested + training])
            return Labels(subjects, torch.arange(2).repeat_interleave(len(rows)))

        labels = both_classes(tested + fixed_sample(training, count, seed + 2))
        task = LinkTask(features, codes, Labels(codes[labels.subjects], labels.classes))
        return Split(task, both_classes(torch.arange(tested)))

    @cached_property
    def _whole_graph(self) -> tuple[Graph, Views, Tensor]:
        graph, transforms = self._graph(self._benchmark.edges), Transforms()
        views, texts = build_views(graph, transforms), class_texts(self._benchmark.classes, {})
        return (
            graph,
            views,
            name_heads(views, texts, self._models.text_encoder.encode(texts), transforms),
        )

    @cached_property
    def _thinned_graph(self) -> tuple[PairFeatures, list[Tensor], int]:
        """Also the codes of each class, and how many at their start are held out for testing."""
        edges, rng = self._benchmark.edges, np.random.default_rng(0)
        share = _TEST_EDGES + _TRAINING_EDGES
        drawn = draw_examples(edges, len(self._benchmark.texts), round(share * len(edges)), rng)
        graph = self._graph(np.setdiff1d(edges, drawn[1]))
        features = PairFeatures(graph, build_views(graph, Transforms()))
        return (
            features,
            list(map(torch.from_numpy, drawn)),
            int(len(drawn[1]) * _TEST_EDGES / share),
        )

    def _graph(self, edges: np.ndarray) -> Graph:
        return Graph(
            self._benchmark.texts, self._text_vectors, torch.from_numpy(pair_ends(edges).T)
        )

    @cached_property
    def _text_vectors(self) -> Tensor:
        path = self._cache / "text-vectors.safetensors"
        if not path.exists():
            vectors = self._models.text_encoder.encode(self._benchmark.texts)
            write_whole(path, safetensors.torch.save({"vectors": vectors}))
        return safetensors.torch.load(path.read_bytes())["vectors"]


def _first_of_each_class(labels: Labels) -> Tensor:
    return torch.from_numpy(np.unique(labels.classes.numpy(), return_index=True)[1])
