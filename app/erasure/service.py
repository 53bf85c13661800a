"""Erasing nodes, people and whole graphs, with all that was learned from them."""

import secrets
from datetime import timedelta
from typing import Any

from sqlalchemy import String, and_, cast, delete, func, literal, select, update
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.changes import service as changes
from sitgraph.app.erasure import traces
from sitgraph.app.erasure.purging import request_purge
from sitgraph.app.erasure.schemas import Erased, Erasure
from sitgraph.app.errors import Invalid
from sitgraph.app.graphs.content import AUTHOR, ENGAGEMENT, MENTION
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.graphs.service import require_loaded
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels.schemas import Training
from sitgraph.app.living import joins, versions
from sitgraph.app.living.deletions import remove_nodes
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import (
    Encoding,
    Graph,
    Job,
    Membership,
    Node,
    PredictionSet,
    Question,
    Review,
    now,
)

_STOPPED = "An erasure stopped it, as it had read what was erased."
_NOTHING = Training(round=None, reason="Nothing matched, so nothing has to be learned again.")
_DAY = timedelta(days=1)


def erase(session: Session, question: Question, body: Erasure) -> Erased:
    graph = question.graph
    require_loaded(session, graph)
    nodes = _selected(session, question, body)
    remove_nodes(session, graph, nodes)
    engaged = _remove_from_groups(session, graph, body.people)
    orphans = [node for node, *_ in joins.take_awaiting(session, graph, body.nodes)]
    versions.touch(session, graph, {*engaged, *orphans})
    # What was deleted earlier may be the very thing that is now to be erased.
    has_traces = engaged or orphans or graph.deleted_version > graph.erased_version
    training = _unlearn(session, question) if has_traces else _NOTHING
    return Erased(nodes=len(nodes), engagements=len(engaged), **dict(training))


def _selected(session: Session, question: Question, body: Erasure) -> set[int]:
    graph = question.graph
    if not (body.nodes or body.people or body.metadata or body.before):
        raise Invalid("Say what to erase, with `nodes`, `people`, `metadata` or `before`.")
    found = set(numbers_by_id(session, question, body.nodes).values())
    own = select(Node.number).filter_by(graph_key=graph.key)
    values = {
        name: cast(Node.metadata_[name].as_string(), String) for name in (AUTHOR, *body.metadata)
    }
    knows_people = {AUTHOR, ENGAGEMENT, MENTION} & {*graph.kinds}
    if (
        body.people
        and not knows_people
        and session.scalar(own.where(values[AUTHOR].is_not(None)).limit(1)) is None
    ):
        raise Invalid(
            "people: no node has an `author`, as a group or as metadata. Select their nodes by "
            "`metadata` or by `nodes`."
        )
    for people in chunks(body.people):
        written = select(Membership.node).where(*_groups_of(graph, people, AUTHOR))
        found.update(
            session.scalars(written), session.scalars(own.where(values[AUTHOR].in_(people)))
        )
    if body.metadata:
        matches = (values[name] == value for name, value in body.metadata.items())
        found.update(session.scalars(own.where(and_(*matches))))
    if body.before:
        uploaded = literal(graph.created_at, Node.created_at.type)
        age = func.coalesce(Node.created_at, Node.added_at, uploaded)
        found.update(session.scalars(own.where(age < body.before)))
    return found


def _groups_of(graph: Graph, people: list[str], *kinds: str) -> tuple[Any, ...]:
    numbers = [number for number, kind in enumerate(graph.kinds) if kind in kinds]
    return (
        Membership.graph_key == graph.key,
        Membership.name.in_(people),
        Membership.kind.in_(numbers),
    )


def _remove_from_groups(session: Session, graph: Graph, people: list[str]) -> list[int]:
    removal = delete(Membership).returning(Membership.node)
    return [
        node
        for chunk in chunks(people)
        for node in session.scalars(removal.where(*_groups_of(graph, chunk, ENGAGEMENT, MENTION)))
    ]


def _unlearn(session: Session, asked: Question) -> Training:
    """Vocabularies and weights hold traces of every text, so all of them go."""
    graph, every = asked.graph, questions.all_of(session, asked.graph)
    graph.erased_version = versions.next_version(graph)
    encoding = update(Encoding).filter_by(graph_key=graph.key)
    session.execute(encoding.values(transforms=b"", fitted_nodes=0, basis=secrets.token_hex(8)))
    for question in every:
        jobs.cancel_running(session, question, _STOPPED)
        sets = PredictionSet.job_key.in_(select(Job.key).filter_by(question_key=question.key))
        session.execute(update(PredictionSet).where(sets).values(local_model=None))
        session.execute(delete(PredictionSet).where(sets, ~PredictionSet.kept))
        session.execute(delete(Review).filter_by(question_key=question.key))
        question.drift = None
    traces.scrub_audit_log(session, graph)
    traces.scrub_messages(session, graph)
    request_purge(session)
    return versions.tell_questions(session, asked, every, afresh=True)


def erase_graph(session: Session, graph: Graph) -> None:
    session.execute(delete(Graph).filter_by(key=graph.key))
    traces.scrub_audit_log(session, graph)
    request_purge(session)


def erase_expired(database: Database) -> None:
    """Once a day for each graph with a retention period, since each erasure costs rounds."""
    is_due = Graph.retention_days.is_not(None) & (
        Graph.retention_run_at.is_(None) | (Graph.retention_run_at < now() - _DAY)
    )
    with database.read() as session:
        keys = session.scalars(select(Graph.key).where(is_due)).all()
    for key in keys:
        with database.write() as session:
            question = questions.find(session, (Graph.key == key) & is_due)
            if not question or jobs.is_loading(session, graph := question.graph):
                continue
            assert graph.retention_days
            graph.retention_run_at, before = now(), now() - graph.retention_days * _DAY
            if count := erase(session, question, Erasure(before=before)).nodes:
                changes.record(session, "erase_expired", details={"nodes": count})
