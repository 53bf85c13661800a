from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.pages import Page
from sitgraph.app.rounds import service
from sitgraph.app.rounds.schemas import (
    RoundsCreate,
    RoundsRequest,
    RoundState,
)

router = APIRouter(tags=["rounds"])


@router.post("/graphs/{graph}/rounds", status_code=202)
def request_rounds(access: Operator, graph: str, body: RoundsCreate | None = None) -> RoundState:
    """Have `count` more rounds start, those already planned included, and return the first."""

    def work(session: Session) -> RoundState:
        first = service.request(session, question_of(session, graph), body or RoundsCreate())
        return service.state(session, first)

    return access.write(work, body)


@router.get("/graphs/{graph}/rounds")
def list_rounds(
    access: Viewer, graph: str, request: Annotated[RoundsRequest, Query()]
) -> Page[RoundState]:
    """Oldest first, unless `order` is `newest`."""
    with access.read() as session:
        return service.list_rounds(session, question_of(session, graph), request)


@router.get("/rounds/{round}")
def get_round(access: Viewer, round: str) -> RoundState:
    """Its phase, progress and time left while it runs, and then its result."""
    with access.read() as session:
        return service.state(session, service.get(session, round))


@router.post("/rounds/{round}/cancel")
def cancel_round(access: Operator, round: str) -> RoundState:
    """Stop a round and drop its `following` ones. What is served does not change."""
    return access.write(
        lambda session: service.state(session, service.cancel(session, service.get(session, round)))
    )
