"""Recording labels, and starting the work that they call for."""

from collections.abc import Mapping

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.database import chunks, insert_rows
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.jobs import service as jobs
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import LabelsCreate, Training
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Label, LabelEvent, Node, Question


def submit(session: Session, question: Question, body: LabelsCreate, actor: str) -> Training:
    labels, classes = body.labels, Classes(question.classes).extended(body.new_classes)
    if len(classes.names) < 2:
        classes = classes.extended(label.label for label in labels)
    question.classes = classes.names
    numbers: dict[str, int] = {}
    for ids in chunks({label.node for label in labels}):
        query = select(Node.id, Node.number).filter_by(graph_key=question.graph_key)
        numbers.update(session.execute(query.where(Node.id.in_(ids))).all())

    class_by_node: dict[int, int] = {}
    for row, label in enumerate(labels):
        if label.node not in numbers:
            raise Invalid(f"labels[{row}].node: the graph has no node {quoted(label.node)}.")
        chosen = classes.number(
            label.label, f"labels[{row}].label", "To add one, list it in new_classes."
        )
        if class_by_node.setdefault(numbers[label.node], chosen) != chosen:
            raise Invalid(
                f"labels[{row}]: node {quoted(label.node)} has another label earlier in this "
                "request. Send one."
            )
    return record(session, question, class_by_node, actor)


def record(
    session: Session, question: Question, class_by_node: Mapping[int, int], actor: str
) -> Training:
    """Store checked labels, by node number, and queue the quick model and a round."""
    for nodes in chunks(class_by_node):
        texts = select(Node.number, Node.text_hash).filter_by(graph_key=question.graph_key)
        hashes = dict(session.execute(texts.where(Node.number.in_(nodes))).all())
        rows = [
            {"question_key": question.key, "node": node, "class_number": class_by_node[node]}
            for node in nodes
        ]
        events = (row | {"text_hash": hashes[row["node"]], "actor": actor} for row in rows)
        insert_rows(session, LabelEvent, events)
        session.execute(
            delete(Label).where(Label.question_key == question.key, Label.node.in_(nodes))
        )
        insert_rows(session, Label, rows)
    question.label_version += 1

    can_learn = rounds.can_learn(session, question)
    if not can_learn:
        # Whatever is served rests on labels that have now been corrected away.
        question.served_key = None
    jobs.request_quick_model(session, question)
    if not can_learn:
        return Training(round=None, reason=rounds.TOO_FEW_CLASSES)
    if question.config["rounds"] == 0:
        return Training(round=None, reason="config.rounds is 0, so only the quick model learns.")
    return Training(round=rounds.request_for_labels(session, question).id, reason=None)
