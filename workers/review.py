"""Refreshing the queue and the suspect labels."""

from dataclasses import asdict, astuple

from torch import Tensor

from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import Review, Status
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.quick import QuickModel
from sitgraph_core.selection import Selector
from sitgraph_core.suspects import find_suspects
from sitgraph_core.views import Views

QUEUE_LENGTH = 200
MAX_SUSPECTS = 1000
# Shared by the classes' queues, so that hundreds of classes do not slow every refresh.
_LIKELY_IN_ALL, _MIN_LIKELY = 2000, 10


def refresh_review(
    lease: Lease, snapshot: Snapshot, views: Views, name_heads: Tensor, quick: QuickModel | None
) -> None:
    question = snapshot.question
    classes, labelled = question.classes, snapshot.labels.subjects
    selector = Selector(
        views, name_heads, classes, labelled, snapshot.audited, quick, question.config["seed"]
    )
    likely = min(QUEUE_LENGTH, max(_MIN_LIKELY, _LIKELY_IN_ALL // max(1, len(classes))))
    queues = {
        "useful": selector.most_useful(QUEUE_LENGTH),
        "random": selector.at_random(QUEUE_LENGTH),
        **{str(number): selector.most_likely(number, likely) for number in range(len(classes))},
    }
    review = Review(
        question_key=question.key,
        label_version=question.label_version,
        queues={order: list(map(astuple, choices)) for order, choices in queues.items()},
        suspects=list(map(asdict, find_suspects(quick, MAX_SUSPECTS))) if quick else [],
    )
    with lease.write() as (session, job):
        session.merge(review)
        jobs.finish(session, job, Status.SUCCEEDED)
