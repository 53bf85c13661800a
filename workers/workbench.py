"""What a worker keeps in memory between jobs. All of it can be rebuilt from the database."""

from collections.abc import Hashable

import torch
from torch import Tensor

from sitgraph.app.settings import Settings
from sitgraph.app.tables import Question
from sitgraph.workers.encoding import EncodedGraph, class_vectors, encode_graph
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.latest import Latest
from sitgraph_core.links.task import LinkTask
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.tasks import NodeTask, Task

# Small graphs stay in memory together, so that queries can take turns among them.
_KEPT_NODES, _EDGES_PER_NODE = 50_000, 50


class Workbench:
    def __init__(self, settings: Settings) -> None:
        self.models, self._shard_size = Models(settings), settings.shard_size
        self.clear()

    def clear(self) -> None:
        """Let go of all but the pretrained models."""
        self.models.forget_prefixes()
        self._graphs = Latest[EncodedGraph](room=_KEPT_NODES)
        self._heads = Latest[Tensor]()
        self._quick_models = Latest[QuickModel | None]()

    def graph(self, lease: Lease, question: Question, progress: Progress) -> EncodedGraph:
        def encode() -> EncodedGraph:
            return encode_graph(lease, question, self.models, self._shard_size, progress)

        size = question.graph.node_count + question.graph.edge_count // _EDGES_PER_NODE
        return self._graphs.get(_identity(question), encode, size)

    def name_heads(self, lease: Lease, question: Question, graph: EncodedGraph) -> Tensor:
        texts = class_texts(question.classes, question.descriptions)

        def fit() -> Tensor:
            if not texts:
                return torch.zeros(0)
            vectors = class_vectors(lease, texts, graph, self.models)
            return name_heads(graph.views, texts, vectors, graph.transforms)

        return self._heads.get((_identity(question), question.key, *texts), fit)

    def quick_model(
        self, lease: Lease, snapshot: Snapshot, graph: EncodedGraph
    ) -> QuickModel | None:
        question = snapshot.question
        heads = self.name_heads(lease, question, graph)
        return self._quick_models.get(
            (_identity(question), question.key, question.label_version),
            lambda: QuickModel(graph.views, snapshot.labels, heads) if snapshot.can_learn else None,
        )

    def task(self, lease: Lease, snapshot: Snapshot, graph: EncodedGraph) -> Task | None:
        question = snapshot.question
        if question.is_link and snapshot.can_learn:
            pool_size = snapshot.round.config["pool_size"] if snapshot.round else None
            return LinkTask.with_unlabelled(graph.pair_features, snapshot.labels, pool_size)
        if not question.is_link and (quick := self.quick_model(lease, snapshot, graph)):
            return NodeTask(graph.graph, quick, question.classes, question.descriptions)
        return None


def _identity(question: Question) -> Hashable:
    return question.graph.id, question.graph.restored_at
