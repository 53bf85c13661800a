"""What a job of kind `load` leaves behind, however it ends."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from sitgraph.app.tables import (
    Edge,
    Job,
    Label,
    LabelEvent,
    Load,
    Membership,
    Node,
    Question,
    Serving,
)


def clear(session: Session, job: Job) -> None:
    """Its files go, and so does the part that it stored of a graph which never came to be."""
    session.execute(delete(Load).filter_by(key=job.key))
    graph = session.get_one(Question, job.question_key).graph
    if job.error:
        # The question's own error goes with the next label.
        graph.report = {"problems": [job.error], "problem_count": 1}
    if not graph.numbered:
        for of_question in (Label, LabelEvent, Serving):
            session.execute(delete(of_question).filter_by(question_key=job.question_key))
        for of_graph in (Membership, Edge, Node):
            session.execute(delete(of_graph).filter_by(graph_key=graph.key))
