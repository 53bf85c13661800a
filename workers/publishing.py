"""Making a job's results visible, all at once or not at all.

Nobody reads the rows that a job writes until one last transaction keeps their set, decides whether
to serve it, and ends the job.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from sitgraph.app.changes import service as changes
from sitgraph.app.jobs import service as jobs
from sitgraph.app.promotion import service as promotion
from sitgraph.app.promotion.lending import drop_deleted
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Job, PredictionSet, Question, Round, Status
from sitgraph.workers.checkpoints import checkpoint_bytes
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph.workers.prediction_sets import write_pseudo_labels, write_set
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.rounds import Outcome
from sitgraph_core.tasks import Task

_OVERTAKEN = "The quick model already has predictions from newer labels."
_CORRECTED = "Corrections have since left fewer than two classes with labels."
_MANUAL = "With config.promote manual, only POST /rounds/{round}/promote serves a round."
_PINNED = "Other predictions were pinned when it finished."


@contextmanager
def _last_transaction(lease: Lease) -> Iterator[tuple[Session, Job, Question]]:
    with lease.write() as (session, job):
        question = session.get_one(Question, job.question_key)
        before = question.served_key
        yield session, job, question
        if question.served_key != before and (served := promotion.served_set(session, question)):
            changes.record(session, "serve_predictions", details={"round": served.round_id})


def publish_quick(lease: Lease, snapshot: Snapshot, graph: EncodedGraph, task: Task) -> None:
    key = write_set(lease, snapshot, graph, task)
    with _last_transaction(lease) as (session, job, question):
        _keep_quick(session, question, key)
        if jobs.wants_quick_model(session, question):
            _offer_quick(session, question)
        jobs.finish(session, job, Status.SUCCEEDED)


def publish_round(
    lease: Lease,
    snapshot: Snapshot,
    graph: EncodedGraph,
    task: Task,
    outcome: Outcome,
    language_model: str,
) -> None:
    assert snapshot.round
    withheld = outcome.objection or (
        _MANUAL if snapshot.round.config["promote"] == "manual" else None
    )
    # Written first, so that `delete_leftovers` finds a set wherever there are pseudo-labels.
    key = write_set(lease, snapshot, graph, task, outcome)
    write_pseudo_labels(lease, graph, task, outcome)
    # The labels must reach users even if the round does not, or is rolled back.
    with lease.database.read() as session:
        latest = promotion.quick_set(session, snapshot.question)
    is_due = _is_newer((snapshot.question.label_version, graph.version), latest)
    fallback = write_set(lease, snapshot, graph, task) if is_due else None

    with _last_transaction(lease) as (session, job, question):
        round_, written = session.get_one(Round, job.key), session.get_one(PredictionSet, key)
        written.kept, round_.promoted = True, False
        drop_deleted(session, question, written)
        round_.reason = withheld or _offer_round(session, question, round_, written)
        if fallback:
            _keep_quick(session, question, fallback)
        if withheld:
            _offer_quick(session, question)
        _describe(round_, snapshot, outcome)
        round_.text_encoder, round_.language_model = graph.text_encoder, language_model
        round_.basis, round_.graph_version = graph.basis, graph.version

        if question.error:
            jobs.retry(session, question)
        jobs.finish(session, job, Status.SUCCEEDED)
        if outcome.settled:
            round_.following = 0
        rounds.continue_series(session, question, round_)
        if question.label_version > written.label_version:
            jobs.request_quick_model(session, question)


def _describe(round_: Round, snapshot: Snapshot, outcome: Outcome) -> None:
    classes = snapshot.question.classes
    counts = outcome.checkpoint.pseudo_labels.counts(len(classes)).tolist()
    round_.pseudo_label_counts = dict(zip(classes, counts, strict=True))
    round_.label_count = len(snapshot.labels)
    round_.label_version = snapshot.question.label_version
    round_.settled = outcome.settled
    if not outcome.objection:
        round_.weights = checkpoint_bytes(outcome.checkpoint)


def _versions(of: PredictionSet) -> tuple[int, int]:
    return of.label_version, of.graph_version


def _is_newer(versions: tuple[int, int], other: PredictionSet | None) -> bool:
    return other is None or versions > _versions(other)


def _keep_quick(session: Session, question: Question, key: int) -> None:
    written = session.get_one(PredictionSet, key)
    written.kept = _is_newer(_versions(written), promotion.quick_set(session, question))
    drop_deleted(session, question, written)


def _offer_quick(session: Session, question: Question) -> None:
    quick, candidate = (
        promotion.quick_set(session, question),
        promotion.candidate_set(session, question),
    )
    if quick and _is_newer(_versions(quick), candidate) and rounds.can_learn(session, question):
        promotion.offer(session, question, quick)


def _offer_round(
    session: Session, question: Question, round_: Round, written: PredictionSet
) -> str | None:
    """Newer labels win, and on the same labels a round does. Returns why it is not served."""
    candidate = promotion.candidate_set(session, question)
    if not rounds.can_learn(session, question):
        return _CORRECTED
    overtaken = candidate is not None and candidate.label_version > written.label_version
    if overtaken and round_.config["promote"] != "always":
        return _OVERTAKEN
    if question.config["promote"] == "manual":
        return _MANUAL
    promotion.offer(session, question, written)
    return _PINNED if question.pinned else None
