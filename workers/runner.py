"""Running one claimed job to its end."""

import logging
from contextlib import suppress
from functools import partial

import torch
from torch import Tensor

from sitgraph.app.jobs import service as jobs
from sitgraph.app.rounds.service import TOO_FEW_CLASSES
from sitgraph.app.tables import Kind, Query, Question, Round, Status
from sitgraph.workers import publishing
from sitgraph.workers.checkpoints import keep_pretrained, load_checkpoint
from sitgraph.workers.encoding import EncodedGraph, class_vectors, encode_graph
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.links import LinkModel
from sitgraph.workers.prediction_sets import delete_leftovers
from sitgraph.workers.review import refresh_review
from sitgraph.workers.snapshot import Snapshot, take_snapshot
from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.class_names import class_texts, name_heads
from sitgraph_core.config import Config, ModelSettings
from sitgraph_core.errors import ModelError
from sitgraph_core.latest import Latest
from sitgraph_core.links.task import LinkTask
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import run_round
from sitgraph_core.tasks import NodeTask, Task

# Small graphs stay in memory together, so that queries can take turns among them.
_KEPT_NODES, _EDGES_PER_NODE = 50_000, 50
logger = logging.getLogger(__name__)


class Runner:
    """Keeps the models and the latest graphs in memory between jobs; all of it can be rebuilt."""

    def __init__(self, settings: ModelSettings) -> None:
        self._models = Models(settings)
        self._graphs = Latest[EncodedGraph](room=_KEPT_NODES)
        self._heads = Latest[Tensor]()
        self._quick_models = Latest[QuickModel | None]()

    def run(self, lease: Lease) -> None:
        with suppress(LeaseLost), lease.heartbeat():
            try:
                self._work(lease)
            except LeaseLost:
                raise
            except Exception as error:
                with lease.write() as (session, job):
                    logger.exception("Job %s failed", job.key)
                    jobs.finish(session, job, Status.FAILED, _explain(error))
        delete_leftovers(lease.database, lease.job.question_key)

    def _work(self, lease: Lease) -> None:
        progress = Progress(lease.report)
        with lease.database.read() as session:
            question = session.get_one(Question, lease.job.question_key)
        graph = self._graph(lease, question, progress)
        if lease.job.kind == Kind.QUERY:
            self._answer(lease, graph, progress)
        else:
            self._learn(lease, graph, progress)

    def _learn(self, lease: Lease, graph: EncodedGraph, progress: Progress) -> None:
        # Taken after encoding, which may last minutes, so that labels sent meanwhile count.
        with lease.database.read() as session:
            snapshot = take_snapshot(session, lease.job.question_key, lease.job.key)
        if lease.job.kind == Kind.QUEUE:
            heads = self._name_heads(lease, snapshot.question, graph)
            refresh_review(
                lease, snapshot, graph.views, heads, self._quick_model(lease, snapshot, graph)
            )
        elif (task := self._task(lease, snapshot, graph)) is not None and snapshot.round:
            self._run_round(lease, snapshot, snapshot.round, graph, task)
        elif task is not None:
            progress.advance("publishing")
            publishing.publish_quick(lease, snapshot, task)
        else:
            with lease.write() as (session, job):
                if snapshot.round:
                    jobs.finish(session, job, Status.CANCELLED, TOO_FEW_CLASSES)
                else:
                    jobs.finish(session, job, Status.SUCCEEDED)

    def _graph(self, lease: Lease, question: Question, progress: Progress) -> EncodedGraph:
        size = question.graph.node_count + question.graph.edge_count // _EDGES_PER_NODE
        return self._graphs.get(
            question.graph_key, lambda: encode_graph(lease, question, self._models, progress), size
        )

    def _name_heads(self, lease: Lease, question: Question, graph: EncodedGraph) -> Tensor:
        texts = class_texts(question.classes, question.descriptions)

        def fit() -> Tensor:
            if not texts:
                return torch.zeros(0)
            vectors = class_vectors(lease, texts, graph, self._models)
            return name_heads(graph.views, texts, vectors, graph.transforms)

        return self._heads.get((question.key, *texts), fit)

    def _quick_model(
        self, lease: Lease, snapshot: Snapshot, graph: EncodedGraph
    ) -> QuickModel | None:
        question = snapshot.question
        heads = self._name_heads(lease, question, graph)
        return self._quick_models.get(
            (question.key, question.label_version),
            lambda: QuickModel(graph.views, snapshot.labels, heads) if snapshot.can_learn else None,
        )

    def _task(self, lease: Lease, snapshot: Snapshot, graph: EncodedGraph) -> Task | None:
        question = snapshot.question
        if question.is_link and snapshot.can_learn:
            pool_size = snapshot.round.config["pool_size"] if snapshot.round else None
            return LinkTask.with_unlabelled(graph.pair_features, snapshot.labels, pool_size)
        if not question.is_link and (quick := self._quick_model(lease, snapshot, graph)):
            return NodeTask(graph.graph, quick, question.classes, question.descriptions)
        return None

    def _run_round(
        self, lease: Lease, snapshot: Snapshot, round_: Round, graph: EncodedGraph, task: Task
    ) -> None:
        progress = Progress(lease.report)
        progress.advance("loading")
        backbone = build(
            Setup(task, Config(**round_.config), self._models, progress, round_.number)
        )
        with lease.database.read() as session:
            previous = load_checkpoint(session, snapshot.question, backbone)
        outcome = run_round(backbone, previous, partial(keep_pretrained, lease, backbone))
        progress.advance("publishing")
        publishing.publish_round(
            lease, snapshot, task, outcome, graph.text_encoder, backbone.model_identity
        )

    def _answer(self, lease: Lease, graph: EncodedGraph, progress: Progress) -> None:
        with lease.database.read() as session:
            if (query := session.get(Query, lease.job.key)) is None:
                raise LeaseLost
            request = query.request
            model = LinkModel.load(
                session, session.get_one(Question, lease.job.question_key), request
            )
        if "pairs" in request:
            reply = model.score(graph.pair_features, request["pairs"], self._models, progress)
        else:
            reply = model.search(graph.pair_features, request["nodes"], request["limit"], progress)
        with lease.write() as (session, job):
            session.get_one(Query, job.key).reply = reply
            jobs.finish(session, job, Status.SUCCEEDED)


def _explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    return (
        f"The job failed with {type(error).__name__}; the server's log has the cause. "
        "Nothing was changed. Request a round to try again."
    )
