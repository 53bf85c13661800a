"""Casting votes and taking them back."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, quoted
from sitgraph.app.graphs.nodes import number_of, text_versions
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import Training
from sitgraph.app.tables import UNSETTLED, AnswerKind, ItemLease, Question, Standing, Vote
from sitgraph.app.votes.schemas import Decision, Reading, VoteCreate, Voted
from sitgraph.app.votes.tally import live_votes, tally, tally_unsettled


def _as_read(session: Session, question: Question, body: Reading) -> tuple[int, int]:
    """The node's number, and its text's version."""
    node = number_of(session, question, body.node)
    version = text_versions(session, question, [node])[node]
    if body.text_version not in (None, version):
        raise Conflict(f"The text of {quoted(body.node)} was edited meanwhile. Review it again.")
    return node, version


def submit(session: Session, question: Question, body: VoteCreate, reviewer: str) -> Voted:
    node, version = _as_read(session, question, body)
    vote = Vote(
        node=node,
        text_version=version,
        reviewer=reviewer,
        answer=body.answer,
        class_number=Classes(question.classes).number(body.label, "label") if body.label else None,
        note=body.note or None,
        seconds=body.seconds,
        saw_guess=body.saw_guess,
    )
    training = follow_up(session, question, cast(session, question, vote))
    return Voted(standing=vote.standing, **dict(training))


def adjudicate(session: Session, question: Question, body: Decision, operator: str) -> Training:
    node, _ = _as_read(session, question, body)
    number = Classes(question.classes).number(body.label, "label")
    if not any(vote.standing in UNSETTLED for vote in live_votes(session, question, node)):
        raise Conflict(
            f"The votes on {quoted(body.node)} were settled or taken back meanwhile. "
            "Look at its label, and correct that if need be."
        )
    return follow_up(session, question, labels.record(session, question, {node: number}, operator))


def cast(session: Session, question: Question, vote: Vote) -> bool:
    """It replaces the reviewer's earlier vote. Returns whether to learn again."""
    earlier = _remove_own(session, question, vote.node, vote.reviewer)
    had_agreed = earlier is not None and earlier.standing == Standing.AGREED
    vote.question_key, vote.standing = question.key, Standing.WAITING
    if earlier:
        vote.saw_guess |= earlier.saw_guess
    if vote.answer == AnswerKind.SKIP:
        vote.standing = Standing.CLOSED
    elif earlier and had_agreed and earlier.class_number == vote.class_number:
        vote.standing, had_agreed = Standing.AGREED, False
    session.add(vote)
    own = {"question_key": question.key, "node": vote.node, "reviewer": vote.reviewer}
    session.execute(delete(ItemLease).filter_by(**own))
    return tally(session, question, vote.node, vote.reviewer if had_agreed else None)


def take_back(session: Session, question: Question, node: int, reviewer: str) -> bool:
    """Returns whether to learn again."""
    earlier = _remove_own(session, question, node, reviewer)
    had_agreed = earlier is not None and earlier.standing == Standing.AGREED
    return tally(session, question, node, reviewer if had_agreed else None)


def withdraw(session: Session, question: Question, node_id: str, reviewer: str) -> Training:
    node = number_of(session, question, node_id)
    return follow_up(session, question, take_back(session, question, node, reviewer))


def _remove_own(session: Session, question: Question, node: int, reviewer: str) -> Vote | None:
    """Their skip and their live vote, which is returned."""
    own = {"question_key": question.key, "node": node, "reviewer": reviewer}
    session.execute(delete(Vote).filter_by(**own, answer=AnswerKind.SKIP))
    for vote in live_votes(session, question, node):
        if vote.reviewer == reviewer:
            session.delete(vote)
            return vote
    return None


def require(session: Session, question: Question, votes: int) -> None:
    """Labels that are settled stay so."""
    question.votes = votes
    follow_up(session, question, tally_unsettled(session, question))


def disputed_nodes(session: Session, question: Question) -> set[int]:
    query = select(Vote.node).filter_by(question_key=question.key, standing=Standing.DISPUTED)
    return set(session.scalars(query))


def follow_up(session: Session, question: Question, learned: bool) -> Training:
    return labels.retrain(session, question) if learned else labels.NOTHING_NEW
