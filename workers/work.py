"""What each kind of job does."""

import logging
from collections import deque
from functools import partial

import torch
from sqlalchemy.orm import undefer

from sitgraph.app.jobs import service as jobs
from sitgraph.app.rounds.service import TOO_FEW_CLASSES
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Encoding, Kind, Query, Question, Round, Shard, Status
from sitgraph.workers import publishing, shards
from sitgraph.workers.arrivals import score_arrivals
from sitgraph.workers.checkpoints import keep_pretrained, load_checkpoint
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.links import answer_about_pairs
from sitgraph.workers.loading import load
from sitgraph.workers.review import keep_review, oldest_version, refresh_review
from sitgraph.workers.scoring import Helper, score_in_shards
from sitgraph.workers.snapshot import Snapshot, take_snapshot
from sitgraph.workers.text_scores import score_text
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
        self._threads = settings.threads or torch.get_num_threads()
        # The latest jobs whose shards this worker cannot help with.
        self.declined = deque[int](maxlen=100)

    def clear(self) -> None:
        self._bench.clear()
        self._helper = Helper(self._bench)

    def forget_erased(self, database: Database) -> None:
        if self._bench.forget_erased(database):
            self._helper = Helper(self._bench)

    def do(self, lease: Lease) -> None:
        progress, kind = Progress(lease.report), lease.job.kind
        with lease.database.read() as session:
            if (question := session.get(Question, lease.job.question_key)) is None:
                raise LeaseLost
        self._bench.note(question)
        if kind == Kind.SHARD:
            return self._help(lease, question, progress)
        # Its backbone would keep a second prefix cache alive.
        self._helper = Helper(self._bench)
        if kind == Kind.LOAD:
            return load(lease, progress)
        if kind == Kind.ARRIVALS:
            return score_arrivals(lease, self._bench, self._threads)
        do = self._answer if kind == Kind.QUERY else self._learn
        return do(lease, question, progress)

    def _learn(self, lease: Lease, question: Question, progress: Progress) -> None:
        bench = self._bench
        if not question.graph.node_count:
            return _learn_nothing(lease, question)
        with lease.database.read() as session:
            is_encoded = session.get(Encoding, question.graph_key) is not None
        # Encoding may last minutes, and labels sent meanwhile should count.
        if not is_encoded:
            bench.graph(lease, question, progress)
        with lease.database.read() as session:
            snapshot = take_snapshot(session, lease.job.question_key, lease.job.key)
            is_queue = lease.job.kind == Kind.QUEUE
            oldest = oldest_version(session, snapshot.question) if is_queue else None
        # The graph comes second, so that it has every labelled node.
        graph = bench.graph(lease, snapshot.question, progress, oldest)
        snapshot = snapshot.by_row(graph.numbering)
        if is_queue:
            heads = bench.name_heads(lease, snapshot.question, graph)
            lease.pause()
            quick = bench.quick_model(lease, snapshot, graph)
            lease.pause()
            refresh_review(lease, snapshot, graph, heads, quick)
        elif (task := bench.task(lease, snapshot, graph)) is None:
            _learn_nothing(lease, question)
        elif snapshot.round:
            self._run_round(lease, snapshot, snapshot.round, graph, task)
        else:
            progress.advance("publishing")
            publishing.publish_quick(lease, snapshot, graph, task)
        return None

    def _run_round(
        self, lease: Lease, snapshot: Snapshot, round_: Round, graph: EncodedGraph, task: Task
    ) -> None:
        progress = Progress(lease.report)
        progress.advance("loading")
        config, models = Config(**round_.config), self._bench.models(snapshot.question)
        score = partial(score_in_shards, lease, snapshot, graph.version, self._shard_size)
        backbone = build(Setup(task, config, models, progress, round_.number, score=score))
        with lease.database.read() as session:
            previous = load_checkpoint(session, snapshot.question, graph, backbone)
        outcome = run_round(
            backbone, previous, partial(keep_pretrained, lease, graph.basis, backbone)
        )
        progress.advance("publishing")
        publishing.publish_round(lease, snapshot, graph, task, outcome, backbone.model_identity)

    def _answer(self, lease: Lease, question: Question, progress: Progress) -> None:
        with lease.database.read() as session:
            if (query := session.get(Query, lease.job.key)) is None:
                raise LeaseLost
            request = query.request
        if question.is_link:
            graph = self._bench.graph(lease, question, progress)
            reply = answer_about_pairs(
                lease, graph, request, self._bench.models(question), progress
            )
        else:
            reply = score_text(lease, self._bench, question, request)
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
                encoder = self._bench.models(question).text_encoder
                encode_shard(lease, question, encoder, shard.request, progress)
                shards.reply(lease, None, progress)
        except shards.Declined, ModelError:
            logger.warning(
                "Not helping job %s: its worker has other models, or an older graph",
                shard.parent_key,
                exc_info=True,
            )
            self.declined.append(shard.parent_key)
            lease.hand_back()


def _learn_nothing(lease: Lease, question: Question) -> None:
    with lease.write() as (session, job):
        if job.kind == Kind.QUEUE:
            keep_review(session, question, question.graph.version, {}, [])
        if job.kind == Kind.ROUND:
            jobs.finish(session, job, Status.CANCELLED, TOO_FEW_CLASSES)
        else:
            jobs.finish(session, job, Status.SUCCEEDED)
