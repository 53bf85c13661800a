from typing import Annotated

from fastapi import APIRouter, Query, Request
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from sitgraph.app.auth.access import Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.jobs.queries import reply_to
from sitgraph.app.links import service
from sitgraph.app.links.schemas import (
    MissingLinksRequest,
    PairScores,
    PairsRequest,
    PairState,
    ScoreRequest,
)
from sitgraph.app.pages import Page

router = APIRouter(tags=["links"])


@router.post("/graphs/{graph}/links/score")
async def score_pairs(access: Viewer, graph: str, body: ScoreRequest, http: Request) -> PairScores:
    """How likely each pair is linked, judged without its own edge. Nothing is stored."""

    def ask(session: Session) -> int:
        return service.ask_for_scores(session, question_of(session, graph, "link"), body)

    query = await run_in_threadpool(access.ask, ask)
    reply = await reply_to(access.database, query, http.is_disconnected)
    return service.scores(body.pairs, reply)


@router.get("/graphs/{graph}/links/missing")
async def find_missing_links(
    access: Viewer, graph: str, request: Annotated[MissingLinksRequest, Query()], http: Request
) -> PairScores:
    """For each `node`, its likeliest links that have neither an edge nor a label, best first."""

    def ask(session: Session) -> int:
        return service.ask_for_missing_links(session, question_of(session, graph, "link"), request)

    def named() -> PairScores:
        with access.read() as session:
            return service.missing_links(session, question_of(session, graph), reply)

    query = await run_in_threadpool(access.ask, ask)
    reply = await reply_to(access.database, query, http.is_disconnected)
    return await run_in_threadpool(named)


@router.get("/graphs/{graph}/pairs")
def list_pairs(
    access: Viewer, graph: str, request: Annotated[PairsRequest, Query()]
) -> Page[PairState]:
    """The pairs that the models learn from."""
    with access.read() as session:
        return service.list_pairs(session, question_of(session, graph, "link"), request)
