from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.graphs import service
from sitgraph.app.graphs.schemas import GraphState, NodesRequest, NodeState
from sitgraph.app.pages import Page
from sitgraph.app.web.paging import Paging

router = APIRouter(tags=["graphs"])


@router.get("/graphs")
def list_graphs(access: Viewer, paging: Paging) -> Page[GraphState]:
    """Oldest first."""
    with access.read() as session:
        return service.list_graphs(session, paging)


@router.get("/graphs/{graph}")
def get_graph(access: Viewer, graph: str) -> GraphState:
    """Poll this until `busy` is false."""
    with access.read() as session:
        return service.state(session, service.question_of(session, graph))


@router.delete("/graphs/{graph}", status_code=204)
def delete_graph(access: Operator, graph: str) -> None:
    """Delete a graph with its labels, rounds and predictions. A running job stops."""
    access.write(lambda session: service.remove(session, service.question_of(session, graph).graph))


@router.get("/graphs/{graph}/nodes")
def list_nodes(
    access: Viewer, graph: str, request: Annotated[NodesRequest, Query()]
) -> Page[NodeState]:
    """In the order of the upload."""
    with access.read() as session:
        return service.list_nodes(session, service.question_of(session, graph), request)
