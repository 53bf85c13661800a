"""Turning a text to score into a query for the live lane."""

from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, Invalid, quoted
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.jobs import queries
from sitgraph.app.living.schemas import TextToScore
from sitgraph.app.promotion.service import NOTHING_SERVED
from sitgraph.app.tables import PLAIN_KIND, Lane, Question


def ask_for_score(session: Session, question: Question, body: TextToScore) -> int:
    kinds = question.graph.kinds
    numbers = numbers_by_id(session, question, (each.node for each in body.neighbours))

    def kind_number(name: str, where: str) -> int:
        if name not in kinds:
            raise Invalid(
                f"{where}: the graph has no kind {quoted(name)}. It has {', '.join(kinds)}."
            )
        return kinds.index(name)

    edges = []
    for row, each in enumerate(body.neighbours):
        if each.node not in numbers:
            raise Invalid(f"neighbours[{row}]: the graph has no node {quoted(each.node)}.")
        kind = kind_number(each.kind or PLAIN_KIND, f"neighbours[{row}].kind")
        edges.append((numbers[each.node], kind, each.weight))
    groups = {
        (kind_number(kind, "groups"), name) for kind, names in body.groups.items() for name in names
    }
    if question.served_key is None:
        raise Conflict(NOTHING_SERVED)
    request = {
        "text": body.text,
        "features": body.features,
        "edges": edges,
        "groups": sorted(groups),
    }
    return queries.ask(session, question, Lane.LIVE, request)
