"""Counting the moves between classes, and finding examples of them."""

from itertools import chain
from typing import cast, get_args

import numpy as np
from sqlalchemy import select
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
from sitgraph.app.graphs.nodes import excerpts
from sitgraph.app.promotion import service as promotion
from sitgraph.app.promotion.schemas import Target
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Label, Question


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
    shown = excerpts(session, question, chain(*examples.values()), EXCERPT_CHARACTERS)
    moves = [
        Move(
            before=question.classes[code // len(question.classes)],
            after=question.classes[code % len(question.classes)],
            nodes=counts[code],
            examples=[
                MovedNode(
                    node=shown[node].id,
                    excerpt=shown[node].text,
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
