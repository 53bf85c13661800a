"""Casting votes and taking them back."""

from itertools import chain

from sqlalchemy import delete
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, quoted
from sitgraph.app.graphs.nodes import number_of, text_versions
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import Classes
from sitgraph.app.labels.schemas import Training
from sitgraph.app.tables import UNSETTLED, AnswerKind, ItemLease, Question, Standing, Vote
from sitgraph.app.votes.schemas import Decision, Reading, VoteCreate, Voted
from sitgraph.app.votes.tally import desert, live_votes, tally, tally_unsettled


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
        answer=body.answer,
        class_number=Classes(question.classes).number(body.label, "label") if body.label else None,
        note=body.note or None,
        seconds=body.seconds,
        saw_guess=body.saw_guess,
    )
    training = labels.retrain_if(session, question, cast(session, question, [vote], reviewer))
    return Voted(standing=vote.standing, **dict(training))


def adjudicate(session: Session, question: Question, body: Decision, operator: str) -> Training:
    node, _ = _as_read(session, question, body)
    number = Classes(question.classes).number(body.label, "label")
    if not any(vote.standing in UNSETTLED for vote in live_votes(session, question, [node])[node]):
        raise Conflict(
            f"The votes on {quoted(body.node)} were settled or taken back meanwhile. "
            "Look at its label, and correct that if need be."
        )
    learned = labels.record(session, question, {node: number}, operator)
    return labels.retrain_if(session, question, learned)


def withdraw(session: Session, question: Question, node_id: str, reviewer: str) -> Training:
    node = number_of(session, question, node_id)
    return labels.retrain_if(session, question, take_back(session, question, [node], reviewer))


def cast(session: Session, question: Question, votes: list[Vote], reviewer: str) -> bool:
    """A few thousand, in place of the reviewer's earlier ones. Returns whether to learn again."""
    nodes = [vote.node for vote in votes]
    removed, deserted = _remove_own(session, question, nodes, reviewer), []
    for vote in votes:
        vote.question_key, vote.reviewer = question.key, reviewer
        vote.standing = Standing.CLOSED if vote.answer == AnswerKind.SKIP else Standing.WAITING
        if earlier := removed.get(vote.node):
            vote.saw_guess |= earlier.saw_guess
            if earlier.standing == Standing.AGREED and earlier.class_number == vote.class_number:
                vote.standing = Standing.AGREED
            elif earlier.standing == Standing.AGREED:
                deserted.append(vote.node)
    session.add_all(votes)
    leases = delete(ItemLease).filter_by(question_key=question.key, reviewer=reviewer)
    session.execute(leases.where(ItemLease.node.in_(nodes)))
    return desert(session, question, deserted, reviewer) | tally(session, question, nodes)


def take_back(session: Session, question: Question, nodes: list[int], reviewer: str) -> bool:
    """The reviewer's votes on a few thousand nodes. Returns whether to learn again."""
    removed = _remove_own(session, question, nodes, reviewer)
    deserted = [node for node, vote in removed.items() if vote.standing == Standing.AGREED]
    return desert(session, question, deserted, reviewer) | tally(session, question, nodes)


def _remove_own(
    session: Session, question: Question, nodes: list[int], reviewer: str
) -> dict[int, Vote]:
    """Their skips, and their live votes, which are returned."""
    skips = {"question_key": question.key, "reviewer": reviewer, "answer": AnswerKind.SKIP}
    session.execute(delete(Vote).filter_by(**skips).where(Vote.node.in_(nodes)))
    live = chain.from_iterable(live_votes(session, question, nodes).values())
    removed = {vote.node: vote for vote in live if vote.reviewer == reviewer}
    for vote in removed.values():
        session.delete(vote)
    return removed


def require(session: Session, question: Question, votes: int) -> None:
    """Labels that are settled stay so."""
    question.votes = votes
    labels.retrain_if(session, question, tally_unsettled(session, question))
