"""Handing out nodes, so that each goes to no more reviewers than it needs votes."""

import random
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import nodes_by_number, numbers_by_id
from sitgraph.app.review.availability import Availability
from sitgraph.app.review.schemas import LeasedItem, LeaseRequest, Leases
from sitgraph.app.review.service import in_order
from sitgraph.app.storage.bulk import chunks, insert_rows
from sitgraph.app.tables import ItemLease, Node, Question, Review, is_label_of, now

_DRAWN = 200


def take(session: Session, question: Question, request: LeaseRequest, reviewer: str) -> Leases:
    """The desk keeps what it holds and still needs answering, and is topped up to `count`."""
    desk = {"question_key": question.key, "reviewer": reviewer, "desk": request.desk}
    session.execute(
        delete(ItemLease).filter_by(question_key=question.key).where(ItemLease.expires_at <= now())
    )
    given_back = delete(ItemLease).filter_by(**desk).returning(ItemLease.position, ItemLease.node)
    held = [node for _, node in sorted(session.execute(given_back))]
    wanted = numbers_by_id(session, question, request.nodes)
    held = [wanted[node] for node in request.nodes if node in wanted] + held
    available = Availability(
        session, question, reviewer, request.desk, skipped=request.skipped, held=held
    )
    offers = _once(_offers(session, question, request, available, held))
    numbers = list(islice(offers, request.count))

    expires_at = now() + timedelta(seconds=request.seconds)
    rows = (
        desk | {"node": node, "position": position, "expires_at": expires_at}
        for position, node in enumerate(numbers)
    )
    insert_rows(session, ItemLease, rows)
    nodes = nodes_by_number(session, question, numbers)
    items = [
        LeasedItem(
            node=node.id,
            text=node.text,
            text_version=node.text_version,
            metadata=node.metadata_,
            created_at=node.created_at,
        )
        for node in map(nodes.__getitem__, numbers)
    ]
    is_ordered = session.get(Review, question.key) is not None
    return Leases(items=items, expires_at=expires_at, ordered=is_ordered)


def _offers(
    session: Session,
    question: Question,
    request: LeaseRequest,
    available: Availability,
    held: list[int],
) -> Iterator[int]:
    yield from available.among(held)
    # By chance, or a reviewer could tell the audit's items by their rhythm.
    yield from in_order(session, question, request, available, audit_leads=random.random() < 0.5)
    if request.chosen_order in ("likely", "audit"):
        return
    # The model has yet to choose, or this reviewer has run ahead of the labels that it learns from.
    numbered = question.graph.numbered
    yield from available.among(random.sample(range(numbered), min(numbered, _DRAWN)))
    is_labelled = exists().where(is_label_of(question, Node.number))
    rest = select(Node.number).where(Node.graph_key == question.graph_key, ~is_labelled)
    for nodes in chunks(session.scalars(rest).all()):
        yield from available.among(nodes)


def _once(nodes: Iterator[int]) -> Iterator[int]:
    seen = set[int]()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            yield node
