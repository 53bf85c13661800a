"""Adding and changing nodes by the caller's ids. The work is that of the request, not the graph."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sitgraph.app import limits, questions
from sitgraph.app.audits.service import leave_out
from sitgraph.app.erasure.purging import drop_unused_vectors
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.history.recording import changing
from sitgraph.app.labels import events
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import folded, grown
from sitgraph.app.living import versions
from sitgraph.app.living.joining import join
from sitgraph.app.living.schemas import NodesUpsert, Upserted
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import Cause, Graph, Node, OldText, Question, now, text_hash


def upsert(
    session: Session,
    question: Question,
    body: NodesUpsert,
    actor: str,
    first_of_load: int | None = None,
) -> Upserted:
    """If this is one of several for the same files, `first_of_load` is their first new node."""
    graph, first_new = question.graph, question.graph.numbered
    _refuse_duplicates(body.nodes)
    stored = _stored(session, graph, [node.id for node in body.nodes])
    numbers = _add(session, graph, [node for node in body.nodes if node.id not in stored])
    numbers |= {node_id: row.number for node_id, row in stored.items()}
    edits = {
        numbers[node.id]: edit
        for node in body.nodes
        if node.id in stored and (edit := _edit(node, stored[node.id]))
    }
    given = _labels(question, body.nodes, numbers)

    reworded = [row for row in stored.values() if "text" in edits.get(row.number, {})]
    relabelled = _reopen(session, question, [row.number for row in reworded], given, actor)
    _apply(session, graph, edits, reworded)
    # An export that is sent again must not undo the corrections that were made since.
    said = events.said_of_current_texts(session, question, given)
    news = {
        node: number
        for node, number in given.items()
        if (node, folded(question.classes[number])) not in said
    }
    if news and labels.record(session, question, news, actor):
        relabelled.add(question)

    regrouped, edges = join(session, question, body, numbers, first_new)
    ends = {edge[:2] for edge in edges}
    relabelled |= versions.undraw(session, graph, ends)
    # A reply says more about itself than about its parent, which keeps its prediction.
    recent = first_new if first_of_load is None else first_of_load
    rescored = {node for pair in ends for node in pair if node >= recent or max(pair) < recent}
    rescored |= {node for node, edit in edits.items() if edit.keys() & {"text", "features"}}
    versions.touch(session, graph, {node for node in rescored | regrouped if node < first_new})

    edited = len({row.number for row in stored.values()} & {*edits, *regrouped, *news})
    return Upserted(
        added=graph.numbered - first_new,
        edited=edited,
        unchanged=len(stored) - edited,
        edges=len(edges),
        **dict(versions.tell_questions(session, question, relabelled)),
    )


def _refuse_duplicates(nodes: Sequence[NodeCreate]) -> None:
    rows: dict[str, int] = {}
    for row, node in enumerate(nodes):
        if (first := rows.setdefault(node.id, row)) != row:
            raise Invalid(
                f"nodes[{row}].id: duplicate id {quoted(node.id)}, first used at "
                f"nodes[{first}]. Send each node once."
            )


def _stored(session: Session, graph: Graph, ids: list[str]) -> dict[str, Any]:
    query = select(Node.__table__).where(Node.graph_key == graph.key)
    return {
        row.id: row
        for chunk in chunks(ids)
        for row in session.execute(query.where(Node.id.in_(chunk)))
    }


def _fields(node: NodeCreate) -> dict[str, Any]:
    return {
        "text": node.text,
        "features": node.features or None,
        "metadata": node.metadata or None,
        "created_at": node.created_at,
    }


def _add(session: Session, graph: Graph, nodes: list[NodeCreate]) -> dict[str, int]:
    numbers = {node.id: number for number, node in enumerate(nodes, graph.numbered)}
    graph.numbered += len(nodes)
    graph.node_count += len(nodes)
    if nodes:
        limits.check("nodes", graph.node_count, "nodes", "The graph")
    common = {"graph_key": graph.key, "added_at": now()}
    rows = (
        common
        | _fields(node)
        | {"number": numbers[node.id], "id": node.id, "text_hash": text_hash(node.text)}
        | {"version": versions.next_version(graph)}
        for node in nodes
    )
    insert_rows(session, Node, rows)
    return numbers


def _edit(node: NodeCreate, row: Any) -> dict[str, Any]:
    edit = {
        name: value
        for name, value in _fields(node).items()
        if name in node.model_fields_set and value != getattr(row, name)
    }
    if "text" in edit:
        edit |= {"text_hash": text_hash(node.text), "text_version": row.text_version + 1}
    return edit


def _apply(
    session: Session, graph: Graph, edits: dict[int, dict[str, Any]], reworded: list[Any]
) -> None:
    own = {"graph_key": graph.key}
    old = (
        own | {"node": row.number, "text_version": row.text_version, "text": row.text}
        for row in reworded
    )
    insert_rows(session, OldText, old)
    for number, edit in edits.items():
        values = {Node.__table__.c[name]: value for name, value in edit.items()}
        session.connection().execute(update(Node).filter_by(**own, number=number).values(values))
    for hashes in chunks(row.text_hash for row in reworded):
        drop_unused_vectors(session, hashes)


def _labels(
    question: Question, nodes: Sequence[NodeCreate], numbers: dict[str, int]
) -> dict[int, int]:
    labelled = [(row, node.id, node.label) for row, node in enumerate(nodes) if node.label]
    if labelled and question.is_link:
        raise Invalid(
            f"nodes[{labelled[0][0]}].label: the task is `link`, so nodes take no "
            "label. Remove it, or name another question."
        )
    classes = grown(question, [label for *_, label in labelled])
    remedy = "POST /graphs/{graph}/classes adds one."
    return {
        numbers[node_id]: classes.number(label, f"nodes[{row}].label", remedy)
        for row, node_id, label in labelled
    }


def _reopen(
    session: Session, asked: Question, reworded: list[int], given: dict[int, int], actor: str
) -> set[Question]:
    """A label was about the old text, unless it comes with the new. Returns who lost any."""
    relabelled = set()
    for question in questions.all_of(session, asked.graph) if reworded else []:
        if question.is_link:
            continue
        leave_out(session, question, reworded)
        for nodes in chunks(reworded):
            labels.close_votes(session, question, nodes)
        for nodes in chunks(n for n in reworded if question is not asked or n not in given):
            with changing(session, question, nodes):
                if labels.take_away(session, question, nodes, Cause.TEXT_EDITED, actor):
                    relabelled.add(question)
    return relabelled
