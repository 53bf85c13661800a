"""What a worker keeps in memory between jobs. All of it can be rebuilt from the database."""

from collections.abc import Hashable
from functools import partial

import torch
from sqlalchemy import select
from torch import Tensor

from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Graph, Question
from sitgraph.workers.encoding import EncodedGraph, class_vectors, encode_graph
from sitgraph.workers.leases import Lease
from sitgraph.workers.local_scorer import LocalScorer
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
_KEPT_SCORERS = 8


class Workbench:
    def __init__(self, settings: Settings) -> None:
        self._models, self._shard_size = Models(settings), settings.shard_size
        self.clear()

    def clear(self) -> None:
        """Let go of all but the pretrained models."""
        self._models.forget_prefixes()
        self._erased_versions: dict[str, int] = {}
        self._scorers = Latest[LocalScorer](room=_KEPT_SCORERS)
        self._graphs = Latest[EncodedGraph](room=_KEPT_NODES)
        self._heads = Latest[Tensor]()
        self._quick_models = Latest[QuickModel | None]()

    def forget_erased(self, database: Database) -> bool:
        """Clear it, and say so, if any graph that it may hold has had an erasure or is gone."""
        if not (held := self._erased_versions):
            return False
        with database.read() as session:
            query = select(Graph.id, Graph.erased_version).where(Graph.id.in_(held))
            if dict(session.execute(query).all()) == held:
                return False
        self.clear()
        return True

    def note(self, question: Question) -> None:
        """Before a job reads anything of the graph."""
        self._erased_versions.setdefault(question.graph.id, question.graph.erased_version)

    def models(self, question: Question) -> Models:
        return self._models.for_language(question.graph.language)

    def local_scorer(self, lease: Lease, question: Question) -> LocalScorer:
        def load() -> LocalScorer:
            whole = partial(self.graph, lease, question, Progress(lease.report))
            return LocalScorer.load(lease, question, self.models(question), whole)

        # A change of the classes rewrites the set, and raises `label_version`.
        key = (_identity(question), question.served_key, question.label_version)
        return self._scorers.get(key, load)

    def graph(
        self, lease: Lease, question: Question, progress: Progress, oldest: int | None = None
    ) -> EncodedGraph:
        """As of the question's version of it, unless the `oldest` that will do is given."""
        least = question.graph.version if oldest is None else oldest

        def encode() -> EncodedGraph:
            return encode_graph(lease, question, self.models(question), self._shard_size, progress)

        size = question.graph.node_count + question.graph.edge_count // _EDGES_PER_NODE
        return self._graphs.get(
            _identity(question), encode, size, lambda held: held.version < least
        )

    def name_heads(self, lease: Lease, question: Question, graph: EncodedGraph) -> Tensor:
        texts = class_texts(question.classes, question.descriptions)

        def fit() -> Tensor:
            if not texts:
                return torch.zeros(0)
            vectors = class_vectors(lease, texts, graph, self.models(question))
            return name_heads(graph.views, texts, vectors, graph.transforms)

        return self._heads.get((_identity(question), graph.version, question.key, *texts), fit)

    def quick_model(
        self, lease: Lease, snapshot: Snapshot, graph: EncodedGraph
    ) -> QuickModel | None:
        question = snapshot.question
        heads = self.name_heads(lease, question, graph)
        return self._quick_models.get(
            (_identity(question), graph.version, question.key, question.label_version),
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
    """Questions that see the graph alike share it."""
    seen = [question.config.get(name) for name in ("task", "directed", "similar_text")]
    return question.graph.id, question.graph.restored_at, *seen
