from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.jobs import service as jobs
from sitgraph.app.review import service
from sitgraph.app.review.schemas import Queue, QueueRequest, SuspectLabels, SuspectsRequest

router = APIRouter(tags=["review"])


@router.get("/graphs/{graph}/queue")
def get_queue(access: Viewer, graph: str, request: Annotated[QueueRequest, Query()]) -> Queue:
    """What to label next. It needs no labels to begin with, and reading it reserves nothing."""
    with access.read() as session:
        return service.queue(session, question_of(session, graph, "node"), request)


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
