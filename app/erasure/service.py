"""Erasing nodes, people and whole graphs, with all that was learned from them."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.changes import service as changes
from sitgraph.app.erasure import traces
from sitgraph.app.erasure.purging import request_purge
from sitgraph.app.erasure.schemas import Erasable, Erased, Erasure
from sitgraph.app.erasure.selection import in_groups, selected
from sitgraph.app.graphs.content import ENGAGEMENT, MENTION, THREAD
from sitgraph.app.graphs.nodes import ids_by_number
from sitgraph.app.graphs.service import require_loaded
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels.schemas import Training
from sitgraph.app.living import joins, versions
from sitgraph.app.living.deletions import remove_nodes
from sitgraph.app.promotion.service import is_set_of
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import (
    Encoding,
    Graph,
    Membership,
    PredictionSet,
    Question,
    Review,
    now,
)

_STOPPED = "An erasure stopped it, as it had read what was erased."
_NOTHING = Training(round=None, reason="Nothing matched, so nothing has to be learned again.")
_DAY = timedelta(days=1)


def preview(session: Session, question: Question, body: Erasure) -> Erasable:
    nodes, members = selected(session, question, body), select(Membership.node)
    engagements = sum(
        node not in nodes
        for people in chunks(set(body.people))
        for node in session.scalars(
            members.where(in_groups(question.graph, people, ENGAGEMENT, MENTION))
        )
    )
    return Erasable(nodes=len(nodes), engagements=engagements)


def erase(session: Session, question: Question, body: Erasure) -> Erased:
    graph = question.graph
    require_loaded(session, graph)
    nodes = selected(session, question, body)
    ids = {*body.nodes, *ids_by_number(session, question, nodes).values()}
    remove_nodes(session, graph, nodes)
    threads = _rename_threads(session, graph, ids)
    engaged = _remove_from_groups(session, graph, body.people)
    orphans = [node for node, *_ in joins.take_awaiting(session, graph, body.nodes)]
    versions.touch(session, graph, {*engaged, *orphans})
    # What was deleted earlier may be the very thing that is now to be erased.
    has_traces = engaged or orphans or threads or graph.deleted_version > graph.erased_version
    training = _unlearn(session, question) if has_traces else _NOTHING
    return Erased(nodes=len(nodes), engagements=len(engaged), **dict(training))


def _remove_from_groups(session: Session, graph: Graph, people: list[str]) -> list[int]:
    removal = delete(Membership).returning(Membership.node)
    return [
        node
        for chunk in chunks(people)
        for node in session.scalars(removal.where(in_groups(graph, chunk, ENGAGEMENT, MENTION)))
    ]


def _rename_threads(session: Session, graph: Graph, ids: set[str]) -> bool:
    """A thread is mostly named by the id of its first post. Returns whether any was."""
    named = select(Membership.name).distinct()
    names = [
        name
        for chunk in chunks(ids)
        for name in session.scalars(named.where(in_groups(graph, chunk, THREAD)))
    ]
    for name in names:
        thread = update(Membership).where(in_groups(graph, [name], THREAD))
        session.execute(thread.values(name=secrets.token_hex(8)))
    return bool(names)


def _unlearn(session: Session, asked: Question) -> Training:
    """Vocabularies and weights hold traces of every text, so all of them go."""
    graph, every = asked.graph, questions.all_of(session, asked.graph)
    graph.erased_version = versions.next_version(graph)
    encoding = update(Encoding).filter_by(graph_key=graph.key)
    session.execute(encoding.values(transforms=b"", fitted_nodes=0, basis=secrets.token_hex(8)))
    for question in every:
        jobs.cancel_running(session, question, _STOPPED)
        sets = is_set_of(question)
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
            last_erasure = graph.erased_version
            count = erase(session, question, Erasure(before=before)).nodes
            if graph.erased_version != last_erasure:
                changes.record(session, "erase_expired", details={"nodes": count})
