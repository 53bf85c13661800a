"""A node's votes, and the nodes that wait for an operator."""

from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.graphs.nodes import number_of
from sitgraph.app.pages import Page, page
from sitgraph.app.tables import UNSETTLED, Label, Node, Question, Role, Vote, is_label_of, is_node
from sitgraph.app.votes.schemas import Adjudication, AdjudicationsRequest, Votes, VoteState
from sitgraph.app.votes.tally import live_votes


def _state(question: Question, vote: Vote) -> VoteState:
    return VoteState(**vars(vote), label=question.class_name(vote.class_number))


def votes_on(session: Session, question: Question, node_id: str, caller: Caller) -> Votes:
    """Votes are blind: until the node has a label, only an operator sees those of others."""
    node = number_of(session, question, node_id)
    query = select(Vote).filter_by(question_key=question.key, node=node)
    if not caller.may_act_as(Role.OPERATOR):
        is_open = Vote.standing.not_in(UNSETTLED) & exists().where(is_label_of(question, node))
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
        .join(Node, is_node(question, Vote.node))
        .outerjoin(Label, is_label_of(question, Vote.node))
        .where(Vote.question_key == question.key, Vote.standing == request.standing, is_first)
    )

    def convert(row: Any) -> Adjudication:
        node = row.Node
        [votes] = live_votes(session, question, [node.number]).values()
        return Adjudication(
            node=node.id,
            text=node.text,
            metadata=node.metadata_,
            created_at=node.created_at,
            label=question.class_name(row.class_number),
            votes=[_state(question, vote) for vote in votes],
        )

    return page(session, query, Vote.key, request, convert)
