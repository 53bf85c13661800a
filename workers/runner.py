"""Running one claimed job to its end."""

import logging
from contextlib import suppress

from sitgraph.app.jobs import service as jobs
from sitgraph.app.rounds.service import TOO_FEW_CLASSES
from sitgraph.app.tables import Question, Round, Status
from sitgraph.workers import publishing
from sitgraph.workers.encoding import EncodedGraph, encode_graph
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.snapshot import Snapshot, load_checkpoint, take_snapshot
from sitgraph_core.config import Config, ModelSettings
from sitgraph_core.errors import ModelError
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import run_round
from sitgraph_core.serving import Predictions

logger = logging.getLogger(__name__)


class Runner:
    """Keeps the models and the last graph in memory between jobs; both can be rebuilt."""

    def __init__(self, settings: ModelSettings) -> None:
        self._models = Models(settings)
        self._last_graph: dict[int, EncodedGraph] = {}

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
        publishing.delete_unserved(lease.database, lease.job.question_key)

    def _work(self, lease: Lease) -> None:
        progress = Progress(lease.report)
        with lease.database.read() as session:
            question = session.get_one(Question, lease.job.question_key)
        graph = self._graph(lease, question, progress)
        # Taken after encoding, which may last minutes, so that labels sent meanwhile count.
        with lease.database.read() as session:
            snapshot = take_snapshot(session, question.key, lease.job.key)

        if not snapshot.can_learn:
            with lease.write() as (session, job):
                if snapshot.round:
                    jobs.finish(session, job, Status.CANCELLED, TOO_FEW_CLASSES)
                else:
                    jobs.finish(session, job, Status.SUCCEEDED)
        elif snapshot.round:
            self._run_round(lease, snapshot, snapshot.round, graph)
        else:
            quick = QuickModel(graph.views, snapshot.labels, len(snapshot.question.classes))
            progress.advance("publishing")
            publishing.publish_quick(lease, snapshot, Predictions.quick(quick.probabilities()))

    def _graph(self, lease: Lease, question: Question, progress: Progress) -> EncodedGraph:
        if question.graph_key not in self._last_graph:
            self._last_graph.clear()
            self._last_graph[question.graph_key] = encode_graph(
                lease, question, self._models, progress
            )
        return self._last_graph[question.graph_key]

    def _run_round(
        self, lease: Lease, snapshot: Snapshot, round_: Round, graph: EncodedGraph
    ) -> None:
        progress = Progress(lease.report)
        progress.advance("loading")
        reader = self._models.reader(snapshot.question.classes, len(graph.texts))
        with lease.database.read() as session:
            previous = load_checkpoint(session, snapshot.question, reader.model.identity)
        outcome = run_round(
            graph.texts,
            graph.views,
            snapshot.labels,
            Config(**round_.config),
            reader,
            previous,
            progress,
            round_.number,
        )
        progress.advance("publishing")
        publishing.publish_round(
            lease, snapshot, outcome, graph.text_encoder, reader.model.identity
        )


def _explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    return (
        f"The job failed with {type(error).__name__}; the server's log has the cause. "
        "Nothing was changed. Request a round to try again."
    )
