"""A node's votes, and the nodes that wait for an operator."""

from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.graphs.nodes import number_of
from sitgraph.app.pages import Page, page
from sitgraph.app.tables import UNSETTLED, Label, Node, Question, Role, Vote
from sitgraph.app.votes.schemas import Adjudication, AdjudicationsRequest, Votes, VoteState
from sitgraph.app.votes.tally import live_votes


def _state(question: Question, vote: Vote) -> VoteState:
    label = None if vote.class_number is None else question.classes[vote.class_number]
    return VoteState(**vars(vote), label=label)


def votes_on(session: Session, question: Question, node_id: str, caller: Caller) -> Votes:
    """Votes are blind: until the node has a label, only an operator sees those of others."""
    node = number_of(session, question, node_id)
    query = select(Vote).filter_by(question_key=question.key, node=node)
    if not caller.may_act_as(Role.OPERATOR):
        is_open = Vote.standing.not_in(UNSETTLED) & exists().where(
            Label.question_key == question.key, Label.subject == node
        )
        query = query.where(is_open | (Vote.reviewer == caller.name))
    votes = session.scalars(query.order_by(Vote.key))
    return Votes(items=[_state(question, vote) for vote in votes])


def adjudications(
    session: Session, question: Question, request: AdjudicationsRequest
) -> Page[Adjudication]:
    other = aliased(Vote)
    is_first = ~exists().where(
        other.question_key == question.key,
        other.node == Vote.node,
        other.standing == request.standing,
        other.key < Vote.key,
    )
    query = (
        select(Node, Label.class_number)
        .select_from(Vote)
        .join(Node, (Node.graph_key == question.graph_key) & (Node.number == Vote.node))
        .outerjoin(Label, (Label.question_key == question.key) & (Label.subject == Vote.node))
        .where(Vote.question_key == question.key, Vote.standing == request.standing, is_first)
    )

    def convert(row: Any) -> Adjudication:
        node = row.Node
        return Adjudication(
            node=node.id,
            text=node.text,
            metadata=node.metadata_,
            created_at=node.created_at,
            label=None if row.class_number is None else question.classes[row.class_number],
            votes=[_state(question, vote) for vote in live_votes(session, question, node.number)],
        )

    return page(session, query, Vote.key, request, convert)
