"""Refreshing the queue and the suspect labels."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import Question, Review, Status
from sitgraph.workers.drift import measure_drift
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph_core.quick import QuickModel
from sitgraph_core.selection import Choice, Selector
from sitgraph_core.suspects import find_suspects

QUEUE_LENGTH = 200
MAX_SUSPECTS = 1000
# Shared by the classes' queues, so that hundreds of classes do not slow every refresh.
_LIKELY_IN_ALL, _MIN_LIKELY = 2000, 10


def refresh_review(
    lease: Lease,
    snapshot: Snapshot,
    graph: EncodedGraph,
    name_heads: Tensor,
    quick: QuickModel | None,
) -> None:
    question, numbers = snapshot.question, graph.numbering.numbers.tolist()
    classes, labelled = question.classes, snapshot.labels.subjects
    selector = Selector(
        graph.views, name_heads, classes, labelled, snapshot.audited, quick, question.config["seed"]
    )

    def listed(choices: list[Choice]) -> list[tuple[int, str]]:
        lease.pause()
        return [(numbers[choice.node], choice.reason) for choice in choices]

    likely = min(QUEUE_LENGTH, max(_MIN_LIKELY, _LIKELY_IN_ALL // max(1, len(classes))))
    queues = {
        "useful": listed(selector.most_useful(QUEUE_LENGTH)),
        "random": listed(selector.at_random(QUEUE_LENGTH)),
        **{str(each): listed(selector.most_likely(each, likely)) for each in range(len(classes))},
    }
    suspects = [
        asdict(suspect) | {"node": numbers[suspect.node]}
        for suspect in (find_suspects(quick, MAX_SUSPECTS) if quick else [])
    ]
    with lease.database.read() as session:
        drift = measure_drift(session, question, numbers[-1])
    with lease.write() as (session, job):
        keep_review(session, question, graph.version, queues, suspects)
        session.get_one(Question, question.key).drift = drift
        jobs.finish(session, job, Status.SUCCEEDED)


def keep_review(
    session: Session,
    question: Question,
    graph_version: int,
    queues: dict[str, Any],
    suspects: list[Any],
) -> None:
    session.merge(
        Review(
            question_key=question.key,
            label_version=question.label_version,
            graph_version=graph_version,
            queues=queues,
            suspects=suspects,
        )
    )
