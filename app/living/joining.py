"""From the ids in a request's edges, parents, groups and engagements to what is stored."""

from sqlalchemy.orm import Session

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.graphs.content import ENGAGEMENT, NOBODY
from sitgraph.app.graphs.nodes import numbers_by_id
from sitgraph.app.living import joins
from sitgraph.app.living.schemas import NodesUpsert
from sitgraph.app.tables import PLAIN_KIND, Question
from sitgraph.app.validation import json_path


def join(
    session: Session,
    question: Question,
    body: NodesUpsert,
    numbers: dict[str, int],
    first_new: int,
) -> tuple[set[int], list[joins.EdgeKey]]:
    """Returns the nodes whose groups changed, and the edges that did."""
    graph, edges, engagements = question.graph, body.edges or [], body.engagements or []
    named = {
        *(node_id for edge in edges for node_id in (edge["source"], edge["target"])),
        *(engagement.node for engagement in engagements),
        *(each for node in body.nodes for ids in (node.parents or {}).values() for each in ids),
    }
    known = numbers | numbers_by_id(session, question, named - numbers.keys())

    def number(node_id: str, *location: str | int) -> int:
        if node_id not in known:
            raise Invalid(
                f"{json_path(location)}: there is no node {quoted(node_id)}. Send it too, or "
                "remove this. A node's `parents` may name ids that have yet to come."
            )
        return known[node_id]

    new_ids = [node_id for node_id, node in numbers.items() if node >= first_new]
    awaiting = joins.take_awaiting(session, graph, new_ids)
    weights: dict[joins.EdgeKey, float | None] = {
        (node, known[parent], kind): None for node, kind, parent in awaiting
    }
    places, replaced = dict[joins.Place, bool](), set[tuple[int, int]]()
    for node in body.nodes:
        own = known[node.id]
        for name, groups in (node.groups or {}).items():
            replaced.add((own, kind := joins.kind_number(graph, name)))
            places |= {(own, kind, group): False for group in groups}
        for name, parents in (node.parents or {}).items():
            kind = joins.kind_number(graph, name)
            weights |= {(own, known[each], kind): None for each in parents if each in known}
            places |= {(own, kind, each): True for each in parents if each not in known}
    for row, engagement in enumerate(engagements):
        own = number(engagement.node, "engagements", row, "node")
        if engagement.user not in NOBODY:
            places[own, joins.kind_number(graph, ENGAGEMENT), engagement.user] = False
    for row, edge in enumerate(edges):
        source = number(edge["source"], "edges", row, "source")
        target = number(edge["target"], "edges", row, "target")
        key = source, target, joins.kind_number(graph, edge.get("kind") or PLAIN_KIND)
        both = (weights.get(key), edge.get("weight"))
        weights[key] = max((weight for weight in both if weight is not None), default=None)
    regrouped = joins.update_places(session, graph, places, replaced)
    regrouped |= {node for node, *_ in awaiting}
    return regrouped, joins.upsert_edges(session, graph, weights, first_new)
