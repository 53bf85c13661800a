from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from sitgraph.app.auth.access import Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.pages import Page
from sitgraph.app.predictions import service
from sitgraph.app.predictions.export import MEDIA_TYPES, export
from sitgraph.app.predictions.schemas import NodePrediction, PredictionsRequest

router = APIRouter(tags=["predictions"])


@router.get("/nodes/{id:path}/prediction")
def get_prediction(access: Viewer, id: str, graph: str | None = None) -> NodePrediction:
    """`graph` is needed only when several graphs have a node with this id."""
    with access.read() as session:
        return service.get(session, id, graph)


@router.get(
    "/graphs/{graph}/predictions",
    response_model=Page[NodePrediction],
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def list_predictions(
    access: Viewer, graph: str, request: Annotated[PredictionsRequest, Query()]
) -> Page[NodePrediction] | StreamingResponse:
    """A page of predictions, or with `format` all of them, in the order of the upload."""
    if request.format == "json":
        with access.read() as session:
            return service.list_predictions(session, question_of(session, graph, "node"), request)
    pieces = export(access, graph, request)
    # Taking the first piece here lets a refusal be raised before the reply has begun.
    return StreamingResponse(
        chain([next(pieces)], pieces),
        media_type=MEDIA_TYPES[request.format],
        headers={"Content-Disposition": f'attachment; filename="predictions.{request.format}"'},
    )
