"""Refreshing the queue and the suspect labels."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import Node, Question, Review, Status, changed_since, is_label_of
from sitgraph.workers.drift import measure_drift
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph.workers.snapshot import Snapshot
from sitgraph.workers.surroundings import last_scored
from sitgraph_core.quick import QuickModel
from sitgraph_core.selection import Choice, Selector
from sitgraph_core.suspects import find_suspects

QUEUE_LENGTH = 200
MAX_SUSPECTS = 1000
_UNSEEN_SHARE = 0.01
# Shared by the classes' queues, so that hundreds of classes do not slow every refresh.
_LIKELY_IN_ALL, _MIN_LIKELY = 2000, 10


def oldest_version(session: Session, question: Question) -> int:
    """The oldest version of the graph that will do for a queue.

    An expert should not wait for it to be read again because a few unlabelled posts have come.
    """
    graph, review = question.graph, session.get(Review, question.key)
    if not review or review.label_version == question.label_version:
        return graph.version
    tolerated = max(0, graph.version - int(_UNSEEN_SHARE * graph.node_count))
    labelled = exists().where(is_label_of(question, Node.number))
    latest = select(func.max(Node.version)).where(
        Node.graph_key == graph.key, changed_since(tolerated), labelled
    )
    return session.scalar(latest) or tolerated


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
        drift = measure_drift(session, question, max(numbers[-1], last_scored(session, question)))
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
