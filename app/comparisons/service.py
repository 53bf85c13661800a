"""Counting the moves between classes, and finding examples of them."""

from typing import cast, get_args

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.audits.arrays import load_scores
from sitgraph.app.comparisons.schemas import (
    EXAMPLES,
    EXCERPT_CHARACTERS,
    Comparison,
    ComparisonRequest,
    Move,
    MovedNode,
)
from sitgraph.app.promotion import service as promotion
from sitgraph.app.promotion.schemas import Target
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Label, Node, Question


def compare(session: Session, question: Question, request: ComparisonRequest) -> Comparison:
    before, after = (
        load_scores(session, question, _set_key(session, question, name), with_lent=False)
        for name in (request.before, request.after)
    )
    compared = (before.answers >= 0) & (after.answers >= 0)
    labelled = select(Label.subject).filter_by(question_key=question.key)
    compared[list(session.scalars(labelled))] = False
    changed = np.flatnonzero(compared & (before.answers != after.answers))
    changed = changed[np.argsort(-after.confidence[changed], kind="stable")]

    codes = before.answers[changed] * len(question.classes) + after.answers[changed]
    counts = np.bincount(codes)
    largest = np.argsort(-counts, kind="stable")[: min(request.limit, np.count_nonzero(counts))]
    examples = {code: changed[codes == code][:EXAMPLES].tolist() for code in largest.tolist()}
    shown = _excerpts(session, question, [node for nodes in examples.values() for node in nodes])
    moves = [
        Move(
            before=question.classes[code // len(question.classes)],
            after=question.classes[code % len(question.classes)],
            nodes=counts[code],
            examples=[
                MovedNode(
                    node=shown[node][0],
                    excerpt=shown[node][1],
                    confidence_before=before.confidence[node],
                    confidence_after=after.confidence[node],
                )
                for node in nodes
            ],
        )
        for code, nodes in examples.items()
    ]
    return Comparison(compared=int(compared.sum()), changed=len(changed), moves=moves)


def _set_key(session: Session, question: Question, name: str) -> int:
    if name in get_args(Target):
        return promotion.find(session, question, cast(Target, name)).key
    return promotion.require_set_of(session, rounds.get_own(session, question, name)).key


def _excerpts(session: Session, question: Question, nodes: list[int]) -> dict[int, tuple[str, str]]:
    """Each node's id, and the start of its text."""
    query = select(Node.number, Node.id, func.substr(Node.text, 1, EXCERPT_CHARACTERS))
    query = query.where(Node.graph_key == question.graph_key, Node.number.in_(nodes))
    return {number: (id, excerpt) for number, id, excerpt in session.execute(query)}
