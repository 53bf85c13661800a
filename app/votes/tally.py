"""What a node's live votes come to. Only here do votes make a label, or unmake their own."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.history.recording import changing
from sitgraph.app.labels import service as labels
from sitgraph.app.tables import UNSETTLED, AnswerKind, Cause, Question, Standing, Vote


def live_votes(session: Session, question: Question, node: int) -> Sequence[Vote]:
    query = select(Vote).filter_by(question_key=question.key, node=node)
    return session.scalars(query.where(Vote.standing != Standing.CLOSED).order_by(Vote.key)).all()


def tally(session: Session, question: Question, node: int, deserter: str | None = None) -> bool:
    """`deserter` no longer gives the label that they agreed to. Returns whether to learn again."""
    votes, learned = live_votes(session, question, node), False
    settled = labels.classes_of(session, question, [node]).get(node)
    if deserter and sum(vote.class_number == settled for vote in votes) < question.votes:
        with changing(session, question, [node]):
            learned = labels.take_away(session, question, [node], Cause.WITHDRAWN, deserter)
        settled = None

    if settled is not None:
        # A label that was given directly, or settled by fewer votes, must not go with a late one.
        others = [vote for vote in votes if vote.standing != Standing.AGREED]
        upheld = Standing.AGREED if len(votes) - len(others) >= question.votes else Standing.CLOSED
        for vote in others:
            vote.standing = upheld if vote.class_number == settled else Standing.DISPUTED
        return learned

    standing = _standing(votes, question.votes)
    for vote in votes:
        vote.standing = standing
    if standing == Standing.AGREED:
        agreed = votes[0].class_number
        assert agreed is not None
        voters = ", ".join(vote.reviewer for vote in votes)
        learned |= labels.record(session, question, {node: agreed}, voters, Cause.VOTED)
    return learned


def _standing(votes: Sequence[Vote], needed: int) -> Standing:
    if any(vote.answer == AnswerKind.ESCALATE for vote in votes):
        return Standing.DISPUTED
    if len(votes) < needed:
        return Standing.WAITING
    return Standing.AGREED if len({vote.class_number for vote in votes}) == 1 else Standing.DISPUTED


def tally_unsettled(session: Session, question: Question) -> bool:
    """For when the classes or the number of votes have changed."""
    query = select(Vote.node).where(Vote.question_key == question.key, Vote.standing.in_(UNSETTLED))
    learned = False
    for node in session.scalars(query.distinct()).all():
        learned |= tally(session, question, node)
    return learned
