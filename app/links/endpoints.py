from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from sitgraph.app.dependencies import Db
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
async def score_pairs(database: Db, graph: str, body: ScoreRequest, http: Request) -> PairScores:
    """How likely each pair is linked, judged without its own edge. Nothing is stored."""

    def ask() -> int:
        with database.write() as session:
            return service.ask_for_scores(session, question_of(session, graph, "link"), body)

    reply = await reply_to(database, await run_in_threadpool(ask), http.is_disconnected)
    return service.scores(body.pairs, reply)


@router.get("/graphs/{graph}/links/missing")
async def find_missing_links(
    database: Db, graph: str, request: Annotated[MissingLinksRequest, Query()], http: Request
) -> PairScores:
    """For each `node`, its likeliest links that have neither an edge nor a label, best first."""

    def ask() -> int:
        with database.write() as session:
            question = question_of(session, graph, "link")
            return service.ask_for_missing_links(session, question, request)

    def named() -> PairScores:
        with database.read() as session:
            return service.missing_links(session, question_of(session, graph), reply)

    reply = await reply_to(database, await run_in_threadpool(ask), http.is_disconnected)
    return await run_in_threadpool(named)


@router.get("/graphs/{graph}/pairs")
def list_pairs(
    database: Db, graph: str, request: Annotated[PairsRequest, Query()]
) -> Page[PairState]:
    """The pairs that the models learn from."""
    with database.read() as session:
        return service.list_pairs(session, question_of(session, graph, "link"), request)
