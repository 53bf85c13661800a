from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Operator, Reviewer, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.jobs import service as jobs
from sitgraph.app.review import confirmations, leases, service
from sitgraph.app.review.schemas import (
    Confirmation,
    LeaseRequest,
    Leases,
    Queue,
    QueueRequest,
    SuspectLabels,
    SuspectsRequest,
)
from sitgraph.app.tables import Role

router = APIRouter(tags=["review"])


@router.get("/graphs/{graph}/queue")
def get_queue(access: Viewer, graph: str, request: Annotated[QueueRequest, Query()]) -> Queue:
    """What to label next. It needs no labels to begin with, and reading it reserves nothing."""
    with access.read() as session:
        question = question_of(session, graph, "node")
        return service.queue(session, question, request, access.caller.name)


@router.post("/graphs/{graph}/leases")
def lease_items(access: Reviewer, graph: str, body: LeaseRequest | None = None) -> Leases:
    """Hold the next items for a while. Asking again renews them, and tops them up."""
    name, request = access.caller.name, body or LeaseRequest()
    return access.ask(
        lambda session: leases.take(session, question_of(session, graph, "node"), request, name)
    )


@router.post("/graphs/{graph}/queue", status_code=204)
def refresh_queue(access: Operator, graph: str) -> None:
    """Build the queue again. Labels do this by themselves, so it is needed only after a failure."""
    access.write(lambda session: jobs.retry(session, question_of(session, graph)))


@router.get("/graphs/{graph}/suspect-labels")
def get_suspect_labels(
    access: Viewer, graph: str, request: Annotated[SuspectsRequest, Query()]
) -> SuspectLabels:
    """Training labels that all the others contradict, worst first."""
    with access.read() as session:
        return service.suspects(session, question_of(session, graph, "node"), request.limit)


@router.post("/graphs/{graph}/suspect-labels/confirm", status_code=204)
def confirm_labels(access: Reviewer, graph: str, body: Confirmation) -> None:
    """Keep these labels as they stand. None is suspect again until it is given anew.

    Where a label needs several votes, this needs an operator.
    """

    def confirm(session: Session) -> None:
        question = question_of(session, graph, "node")
        if question.votes > 1:
            access.require(Role.OPERATOR, "Confirming a label where several votes are needed")
        confirmations.confirm(session, question, body, access.caller.name)

    access.write(confirm, body)
