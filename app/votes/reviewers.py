"""Each reviewer's count, pace and agreement."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, permutations
from statistics import median
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.tables import (
    UNSETTLED,
    AnswerKind,
    Cause,
    Label,
    LabelEvent,
    Node,
    Question,
    Role,
    Standing,
    Vote,
    is_label_of,
    is_node,
)
from sitgraph.app.votes.schemas import Reviewers, ReviewerState

# A longer gap between two votes is a break.
_LONGEST_SECONDS = 300


def list_reviewers(session: Session, question: Question, caller: Caller) -> Reviewers:
    votes, own = _votes(session, question), defaultdict[str, list[Any]](list)
    for vote in votes:
        own[vote.reviewer].append(vote)
    query = select(LabelEvent.actor, func.count(), func.max(LabelEvent.created_at))
    query = query.filter_by(question_key=question.key, cause=Cause.GIVEN).group_by(LabelEvent.actor)
    direct = {name: (count, at) for name, count, at in session.execute(query)}
    compared, agreed = _comparisons(votes)

    def state(name: str) -> ReviewerState:
        answers = Counter(vote.answer for vote in own[name])
        given, given_at = direct.get(name, (0, None))
        return ReviewerState(
            name=name,
            labels=answers[AnswerKind.LABEL] + given,
            skips=answers[AnswerKind.SKIP],
            escalations=answers[AnswerKind.ESCALATE],
            seconds=_pace(own[name]),
            compared=compared[name],
            agreement=agreed[name] / compared[name] if compared[name] else None,
            overruled=sum(bool(vote.is_overruled) for vote in own[name]),
            last_at=max(filter(None, [given_at, *(vote.created_at for vote in own[name][-1:])])),
        )

    names = own.keys() | direct.keys()
    if not caller.may_act_as(Role.OPERATOR):
        names &= {caller.name}
    return Reviewers(items=[state(name) for name in sorted(names)])


def _votes(session: Session, question: Question) -> Sequence[Any]:
    is_overruled = (
        (Label.class_number != Vote.class_number)
        & (Node.text_version == Vote.text_version)
        & Vote.standing.not_in(UNSETTLED)
    )
    query = (
        select(Vote.__table__, is_overruled.label("is_overruled"))
        .join(Node, is_node(question, Vote.node))
        .outerjoin(Label, is_label_of(question, Vote.node))
        .where(Vote.question_key == question.key)
    )
    return session.execute(query.order_by(Vote.key)).all()


def _comparisons(votes: Sequence[Any]) -> tuple[Counter[str], Counter[str]]:
    """Of each reviewer's first vote on a text, since a later one may follow the verdict."""
    firsts = defaultdict[tuple[int, int], dict[str, int]](dict)
    for vote in votes:
        # The figure would give away the votes that are still blind.
        if vote.class_number is not None and vote.standing != Standing.WAITING:
            firsts[vote.node, vote.text_version].setdefault(vote.reviewer, vote.class_number)
    compared, agreed = Counter[str](), Counter[str]()
    for classes in firsts.values():
        for name, other in permutations(classes, 2):
            compared[name] += 1
            agreed[name] += classes[name] == classes[other]
    return compared, agreed


def _pace(votes: Sequence[Any]) -> float | None:
    """A vote that does not say how long it took is timed from the one before."""
    stated = [vote.seconds for vote in votes if vote.seconds is not None]
    gaps = [
        (vote.created_at - previous.created_at).total_seconds()
        for previous, vote in pairwise(votes)
        if vote.seconds is None
    ]
    times = stated + [gap for gap in gaps if gap <= _LONGEST_SECONDS]
    return median(times) if times else None
