from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Viewer
from sitgraph.app.graphs import listing
from sitgraph.app.graphs.service import question_of
from sitgraph.app.predictions import service as predictions
from sitgraph.app.predictions.schemas import PredictionFilter
from sitgraph.app.search import metadata, service
from sitgraph.app.search.schemas import Matches, MetadataColumns, NodeFilter

router = APIRouter(tags=["search"])


@router.get("/graphs/{graph}/nodes/count")
def count_nodes(access: Viewer, graph: str, sought: Annotated[NodeFilter, Query()]) -> Matches:
    """How many nodes these filters let through."""
    with access.read() as session:
        query = listing.matching(session, question_of(session, graph), sought)
        return service.count(session, query)


@router.get("/graphs/{graph}/predictions/count")
def count_predictions(
    access: Viewer, graph: str, sought: Annotated[PredictionFilter, Query()]
) -> Matches:
    """How many predictions these filters let through."""
    with access.read() as session:
        query = predictions.matching(session, question_of(session, graph, "node"), sought)
        return service.count(session, query)


@router.get("/graphs/{graph}/metadata")
def list_metadata_columns(access: Viewer, graph: str) -> MetadataColumns:
    """What the filter `metadata` can name: up to 200 columns, the commonest first."""
    with access.read() as session:
        return metadata.columns(session, question_of(session, graph))
