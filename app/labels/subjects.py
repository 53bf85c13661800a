"""From the nodes or pairs that a request names to their numbers or codes."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.labels.schemas import Subject
from sitgraph.app.links.pairs import codes_of
from sitgraph.app.links.schemas import Pair
from sitgraph.app.tables import Question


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
