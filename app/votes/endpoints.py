from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Operator, Reviewer, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels.schemas import Training
from sitgraph.app.pages import Page
from sitgraph.app.votes import reading, reviewers, service
from sitgraph.app.votes.schemas import (
    Adjudication,
    AdjudicationsRequest,
    Decision,
    Reviewers,
    VoteCreate,
    Voted,
    Votes,
    VoteWithdrawal,
)

router = APIRouter(tags=["review"])


@router.post("/graphs/{graph}/votes", status_code=202)
def cast_vote(access: Reviewer, graph: str, body: VoteCreate) -> Voted:
    """Label, skip or escalate a node, in place of your earlier vote on it."""
    name = access.caller.name
    # A note may quote the text, so it stays out of the log. Erasure looks for ids in `labels`.
    logged = body.model_dump(include={"node", "label", "answer"}, exclude_none=True)
    return access.write(
        lambda session: service.submit(session, question_of(session, graph, "node"), body, name),
        {"labels": [logged]},
    )


@router.post("/graphs/{graph}/votes/withdraw", status_code=202)
def withdraw_vote(access: Reviewer, graph: str, body: VoteWithdrawal) -> Training:
    """Take back your vote, and with it a label that needs it. An operator's decision stays."""
    name, node = access.caller.name, body.node
    return access.write(
        lambda session: service.withdraw(session, question_of(session, graph, "node"), node, name),
        {"labels": [{"node": node}]},
    )


@router.get("/graphs/{graph}/votes")
def list_votes(access: Viewer, graph: str, node: str) -> Votes:
    """One node's, oldest first. Only an operator sees others' votes before they are settled."""
    with access.read() as session:
        return reading.votes_on(session, question_of(session, graph, "node"), node, access.caller)


@router.get("/graphs/{graph}/adjudications")
def list_adjudications(
    access: Operator, graph: str, request: Annotated[AdjudicationsRequest, Query()]
) -> Page[Adjudication]:
    """Disagreements and escalations, oldest first. An operator's label settles one."""
    with access.read() as session:
        return reading.adjudications(session, question_of(session, graph, "node"), request)


@router.post("/graphs/{graph}/adjudications", status_code=202)
def adjudicate(access: Operator, graph: str, body: Decision) -> Training:
    """Label a node whose votes are unsettled. If somebody else was quicker, the reply is 409."""

    def decide(session: Session) -> Training:
        question = question_of(session, graph, "node")
        return service.adjudicate(session, question, body, access.caller.name)

    return access.write(decide, {"labels": [{"node": body.node, "label": body.label}]})


@router.get("/graphs/{graph}/reviewers")
def list_reviewers(access: Reviewer, graph: str) -> Reviewers:
    """Each reviewer's count, pace and agreement. Only an operator sees those of others."""
    with access.read() as session:
        return reviewers.list_reviewers(session, question_of(session, graph, "node"), access.caller)
