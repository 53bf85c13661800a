from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.neighbours import service
from sitgraph.app.neighbours.schemas import Neighbourhood, NeighboursRequest

router = APIRouter(tags=["review"])


@router.get("/graphs/{graph}/neighbours")
def list_neighbours(
    access: Viewer, graph: str, request: Annotated[NeighboursRequest, Query()]
) -> Neighbourhood:
    """A few of a node's neighbours: what it replies to first, then those with a label."""
    with access.read() as session:
        return service.around(session, question_of(session, graph), request)
