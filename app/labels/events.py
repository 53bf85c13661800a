"""The record of every change of a label."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import hashes_and_versions
from sitgraph.app.labels.classes import folded
from sitgraph.app.labels.schemas import LabelEventState, PairEventState
from sitgraph.app.links.pairs import with_ends
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import Cause, LabelEvent, Node, Question, is_node, now
from sitgraph_core.links.pairs import pair_ends

# A class's name or None, and the label's purpose.
Verdict = tuple[str | None, str]


def write(
    session: Session, question: Question, verdicts: Mapping[int, Verdict], cause: Cause, actor: str
) -> None:
    common = {"question_key": question.key, "cause": cause, "actor": actor, "created_at": now()}
    for subjects in chunks(verdicts):
        ends = pair_ends(subjects).tolist() if question.is_link else [[node] for node in subjects]
        nodes = {node for own in ends for node in own}
        texts = hashes_and_versions(session, question, nodes)
        rows = (
            common
            | dict(zip(("label", "purpose"), verdicts[subject], strict=True))
            | {
                "subject": subject,
                "text_hash": b"".join(texts[node].text_hash for node in own),
                "text_version": max(texts[node].text_version for node in own),
            }
            for subject, own in zip(subjects, ends, strict=True)
        )
        insert_rows(session, LabelEvent, rows)


def said_of_current_texts(
    session: Session, question: Question, nodes: Iterable[int]
) -> set[tuple[int, str]]:
    """Each of these nodes with each label, folded, that its present text has ever had."""
    query = (
        select(LabelEvent.subject, LabelEvent.label)
        .join(Node, is_node(question, LabelEvent.subject))
        .where(
            LabelEvent.question_key == question.key, LabelEvent.text_version == Node.text_version
        )
    )
    return {
        (node, folded(label))
        for chunk in chunks(nodes)
        for node, label in session.execute(query.where(LabelEvent.subject.in_(chunk)))
        if label
    }


def _of(question: Question) -> Select[*tuple[Any, ...]]:
    query: Select[*tuple[Any, ...]] = select(LabelEvent.__table__).where(
        LabelEvent.question_key == question.key
    )
    if question.is_link:
        return with_ends(query, LabelEvent.subject, question.graph_key)
    query = query.join(Node, is_node(question, LabelEvent.subject))
    return query.add_columns(Node.id.label("node"))


def of_node(session: Session, question: Question, node: int) -> list[LabelEventState]:
    rows = session.execute(_of(question).where(LabelEvent.subject == node)).mappings()
    return [LabelEventState(**row) for row in sorted(rows, key=lambda row: row["key"])]


def list_events(
    session: Session, question: Question, paging: PageRequest
) -> Page[LabelEventState | PairEventState]:
    def convert(row: Any) -> LabelEventState | PairEventState:
        return (PairEventState if question.is_link else LabelEventState)(**row._mapping)

    return page(session, _of(question), LabelEvent.key, paging, convert)
