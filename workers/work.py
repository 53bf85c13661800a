"""What each kind of job does."""

import logging
from collections import deque
from functools import partial

from sqlalchemy.orm import undefer

from sitgraph.app.jobs import service as jobs
from sitgraph.app.rounds.service import TOO_FEW_CLASSES
from sitgraph.app.settings import Settings
from sitgraph.app.tables import Kind, Query, Question, Round, Shard, Status
from sitgraph.workers import publishing, shards
from sitgraph.workers.checkpoints import keep_pretrained, load_checkpoint
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.links import LinkModel
from sitgraph.workers.review import refresh_review
from sitgraph.workers.scoring import Helper, score_in_shards
from sitgraph.workers.snapshot import Snapshot, take_snapshot
from sitgraph.workers.text_vectors import encode_shard
from sitgraph.workers.workbench import Workbench
from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.progress import Progress
from sitgraph_core.rounds import run_round
from sitgraph_core.tasks import Task

logger = logging.getLogger(__name__)


class Work:
    def __init__(self, settings: Settings) -> None:
        self._shard_size, self._bench = settings.shard_size, Workbench(settings)
        self._helper = Helper(self._bench)
        # The latest jobs whose shards this worker cannot help with.
        self.declined = deque[int](maxlen=100)

    def clear(self) -> None:
        self._bench.clear()
        self._helper = Helper(self._bench)

    def do(self, lease: Lease) -> None:
        progress = Progress(lease.report)
        with lease.database.read() as session:
            question = session.get_one(Question, lease.job.question_key)
        if lease.job.kind == Kind.SHARD:
            return self._help(lease, question, progress)
        # Its backbone would keep a second prefix cache alive.
        self._helper = Helper(self._bench)
        graph = self._bench.graph(lease, question, progress)
        do = self._answer if lease.job.kind == Kind.QUERY else self._learn
        return do(lease, graph, progress)

    def _learn(self, lease: Lease, graph: EncodedGraph, progress: Progress) -> None:
        # Taken after encoding, which may last minutes, so that labels sent meanwhile count.
        with lease.database.read() as session:
            snapshot = take_snapshot(session, lease.job.question_key, lease.job.key)
        bench = self._bench
        if lease.job.kind == Kind.QUEUE:
            heads = bench.name_heads(lease, snapshot.question, graph)
            quick = bench.quick_model(lease, snapshot, graph)
            refresh_review(lease, snapshot, graph.views, heads, quick)
        elif (task := bench.task(lease, snapshot, graph)) is not None and snapshot.round:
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

    def _run_round(
        self, lease: Lease, snapshot: Snapshot, round_: Round, graph: EncodedGraph, task: Task
    ) -> None:
        progress = Progress(lease.report)
        progress.advance("loading")
        config, models = Config(**round_.config), self._bench.models
        score = partial(score_in_shards, lease, snapshot, self._shard_size)
        backbone = build(Setup(task, config, models, progress, round_.number, score=score))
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
            reply = model.score(graph.pair_features, request["pairs"], self._bench.models, progress)
        else:
            reply = model.search(graph.pair_features, request["nodes"], request["limit"], progress)
        with lease.write() as (session, job):
            session.get_one(Query, job.key).reply = reply
            jobs.finish(session, job, Status.SUCCEEDED)

    def _help(self, lease: Lease, question: Question, progress: Progress) -> None:
        with lease.database.read() as session:
            shard = session.get(Shard, lease.job.key, options=[undefer(Shard.request)])
        if shard is None:
            raise LeaseLost
        try:
            if "scoring" in shard.request:
                result = self._helper.score(lease, shard.parent_key, shard.request, progress)
                shards.reply(lease, result, progress)
            else:
                encoder = self._bench.models.text_encoder
                encode_shard(lease, question, encoder, shard.request, progress)
                shards.reply(lease, None, progress)
        except (shards.Declined, ModelError):
            logger.warning(
                "Not helping job %s: its worker has other models", shard.parent_key, exc_info=True
            )
            self.declined.append(shard.parent_key)
            lease.hand_back()
