from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Viewer
from sitgraph.app.comparisons import service
from sitgraph.app.comparisons.schemas import Comparison, ComparisonRequest
from sitgraph.app.graphs.service import question_of

router = APIRouter(tags=["rounds"])


@router.get("/graphs/{graph}/comparison")
def compare_predictions(
    access: Viewer, graph: str, request: Annotated[ComparisonRequest, Query()]
) -> Comparison:
    """How many nodes moved between which classes from one model to another, with examples."""
    with access.read() as session:
        return service.compare(session, question_of(session, graph, "node"), request)
