from typing import Annotated

from fastapi import APIRouter, Query
from starlette.concurrency import run_in_threadpool

from sitgraph.app.auth.access import Viewer
from sitgraph.app.exports.replies import TABLE_REPLIES, Download, page_or_download
from sitgraph.app.exports.schemas import PredictionWithText
from sitgraph.app.graphs.service import question_of
from sitgraph.app.pages import Page
from sitgraph.app.predictions import service
from sitgraph.app.predictions.export import predictions
from sitgraph.app.predictions.schemas import NodePrediction, PredictionsRequest

router = APIRouter(tags=["predictions"])
PredictionsPage = Page[PredictionWithText | NodePrediction]


@router.get("/nodes/{id:path}/prediction")
async def get_prediction(access: Viewer, id: str, graph: str | None = None) -> NodePrediction:
    """`graph` is needed only when several graphs have a node with this id."""

    def get() -> NodePrediction:
        with access.read() as session:
            return service.get(session, id, graph)

    found = await service.glance(access.database, access.caller.graphs, access.question, id, graph)
    return found or await run_in_threadpool(get)


@router.get("/graphs/{graph}/predictions", response_model=PredictionsPage, responses=TABLE_REPLIES)
def list_predictions(
    access: Viewer, graph: str, request: Annotated[PredictionsRequest, Query()]
) -> PredictionsPage | Download:
    """A page of predictions, or with `format` all of them."""
    return page_or_download(
        access,
        "predictions",
        request.format,
        request,
        lambda session: predictions(session, question_of(session, graph, "node"), request),
    )
