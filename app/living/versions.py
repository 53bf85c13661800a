"""Marking the nodes that must be scored again, and telling each question."""

from collections.abc import Collection, Iterable

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.schemas import Training
from sitgraph.app.promotion import service as promotion
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import Graph, Label, Node, Purpose, Question
from sitgraph_core.links.pairs import pair_codes


def next_version(graph: Graph) -> int:
    graph.version += 1
    return graph.version


def touch(session: Session, graph: Graph, nodes: Iterable[int]) -> None:
    for chunk in chunks(sorted(nodes)):
        rows = [
            {"graph_key": graph.key, "number": node, "version": next_version(graph)}
            for node in chunk
        ]
        session.execute(update(Node), rows)


def undraw(session: Session, graph: Graph, ends: Collection[tuple[int, int]]) -> set[Question]:
    """Pairs whose edge has come or gone no longer serve as drawn examples. Returns who had any."""
    return {
        question
        for question in (questions.all_of(session, graph) if ends else [])
        if question.is_link
        for codes in chunks(pair_codes(list(ends)).tolist())
        if session.scalars(
            delete(Label)
            .filter_by(question_key=question.key, purpose=Purpose.DRAWN)
            .where(Label.subject.in_(codes))
            .returning(Label.subject)
        ).all()
    }


def tell_questions(
    session: Session, asked: Question, relabelled: Collection[Question], *, afresh: bool = False
) -> Training:
    """Queue what follows for each question of the graph, and return what does for that `asked`."""
    training = labels.NOTHING_NEW
    for question in questions.all_of(session, asked.graph):
        promotion.drop_if_empty(session, question)
        jobs.note_changed(session, question)
        if question in relabelled:
            started = labels.retrain(session, question, afresh=afresh)
            training = started if question is asked else training
    return training
