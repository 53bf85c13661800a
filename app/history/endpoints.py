from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.history import service
from sitgraph.app.history.schemas import Feed, FeedRequest, NodeHistory

router = APIRouter(tags=["predictions"])


@router.get("/graphs/{graph}/feed")
def read_feed(access: Viewer, graph: str, request: Annotated[FeedRequest, Query()]) -> Feed:
    """The predictions that have changed since the `cursor`, oldest change first."""
    with access.read() as session:
        return service.feed(session, question_of(session, graph, "node"), request)


@router.get("/nodes/{id:path}/history")
def get_history(access: Viewer, id: str, graph: str | None = None) -> NodeHistory:
    """What was served when, by which model, on which text; and what experts said."""
    with access.read() as session:
        return service.node_history(session, id, graph)
