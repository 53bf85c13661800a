"""From the nodes, pairs and classes that a request names to their numbers or codes."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.labels.classes import grown
from sitgraph.app.labels.schemas import LabelsCreate, Subject
from sitgraph.app.links.pairs import codes_of
from sitgraph.app.links.schemas import Pair
from sitgraph.app.tables import Question


def checked(session: Session, question: Question, body: LabelsCreate) -> dict[int, int]:
    """Each subject's class, once the classes that the request brings have been added."""
    if body.new_classes and question.is_link:
        raise Invalid("new_classes: a pair is either `linked` or `unlinked`. Remove it.")
    subjects = subjects_of(session, question, body.labels)
    classes = grown(question, [label.label for label in body.labels], body.new_classes)
    remedy = "" if question.is_link else "To add one, list it in new_classes."
    class_by_subject: dict[int, int] = {}
    for row, (subject, label) in enumerate(zip(subjects, body.labels, strict=True)):
        chosen = classes.number(label.label, f"labels[{row}].label", remedy)
        if class_by_subject.setdefault(subject, chosen) != chosen:
            named = f"node {quoted(label.node)} has" if label.node else "these two nodes have"
            raise Invalid(
                f"labels[{row}]: {named} another label earlier in this request. Send one."
            )
    return class_by_subject


def subjects_of(session: Session, question: Question, labels: Sequence[Subject]) -> list[int]:
    ids = (node for each in labels for node in (each.node, each.source, each.target) if node)
    numbers = numbers_by_id(session, question, ids)
    if question.is_link:
        return codes_of([_pair(row, each) for row, each in enumerate(labels)], numbers, "labels")
    nodes = []
    for row, label in enumerate(labels):
        if label.node is None or label.source or label.target:
            raise Invalid(f"labels[{row}]: the task is `node`, so give `node`, and no pair.")
        if label.node not in numbers:
            raise Invalid(f"labels[{row}].node: the graph has no node {quoted(label.node)}.")
        nodes.append(numbers[label.node])
    return nodes


def _pair(row: int, label: Subject) -> Pair:
    if label.node or label.source is None or label.target is None:
        raise Invalid(
            f"labels[{row}]: the task is `link`, so give `source` and `target`, and no `node`."
        )
    return Pair(source=label.source, target=label.target)
