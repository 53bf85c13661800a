"""What a node's live votes come to. Only here do votes make a label, or unmake their own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.history.recording import changing
from sitgraph.app.labels import service as labels
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import UNSETTLED, AnswerKind, Cause, Question, Standing, Vote


def live_votes(session: Session, question: Question, nodes: Iterable[int]) -> dict[int, list[Vote]]:
    """Each node's, oldest first."""
    votes: dict[int, list[Vote]] = {node: [] for node in nodes}
    query = select(Vote).where(Vote.question_key == question.key, Vote.standing != Standing.CLOSED)
    for chunk in chunks(votes):
        for vote in session.scalars(query.where(Vote.node.in_(chunk)).order_by(Vote.key)):
            votes[vote.node].append(vote)
    return votes


def tally(session: Session, question: Question, nodes: Iterable[int]) -> bool:
    """Give each vote its standing, and label what is agreed. Returns whether to learn again."""
    learned = False
    for chunk in chunks(nodes):
        settled = labels.classes_of(session, question, chunk)
        agreed_by_voters = defaultdict[str, dict[int, int]](dict)
        for node, votes in live_votes(session, question, chunk).items():
            if node in settled:
                _judge_late(votes, settled[node], question.votes)
                continue
            standing = _standing(votes, question.votes)
            for vote in votes:
                vote.standing = standing
            if standing == Standing.AGREED:
                assert votes[0].class_number is not None
                voters = ", ".join(vote.reviewer for vote in votes)
                agreed_by_voters[voters][node] = votes[0].class_number
        for voters, agreed in agreed_by_voters.items():
            learned |= labels.record(session, question, agreed, voters, Cause.VOTED)
    return learned


def desert(session: Session, question: Question, nodes: list[int], deserter: str) -> bool:
    """`deserter` no longer gives these labels, so those go that are left with too few votes.

    Returns whether to learn again.
    """
    settled = labels.classes_of(session, question, nodes)
    fallen = [
        node
        for node, votes in live_votes(session, question, settled).items()
        if sum(vote.class_number == settled[node] for vote in votes) < question.votes
    ]
    if not fallen:
        return False
    with changing(session, question, fallen):
        return labels.take_away(session, question, fallen, Cause.WITHDRAWN, deserter)


def _judge_late(votes: Sequence[Vote], settled: int, needed: int) -> None:
    """A label that was given directly, or settled by fewer votes, must not go with a late one."""
    late = [vote for vote in votes if vote.standing != Standing.AGREED]
    upheld = Standing.AGREED if len(votes) - len(late) >= needed else Standing.CLOSED
    for vote in late:
        vote.standing = upheld if vote.class_number == settled else Standing.DISPUTED


def _standing(votes: Sequence[Vote], needed: int) -> Standing:
    if any(vote.answer == AnswerKind.ESCALATE for vote in votes):
        return Standing.DISPUTED
    if len(votes) < needed:
        return Standing.WAITING
    return Standing.AGREED if len({vote.class_number for vote in votes}) == 1 else Standing.DISPUTED


def tally_unsettled(session: Session, question: Question) -> bool:
    """For when the classes or the number of votes have changed."""
    query = select(Vote.node).where(Vote.question_key == question.key, Vote.standing.in_(UNSETTLED))
    return tally(session, question, session.scalars(query.distinct()).all())
