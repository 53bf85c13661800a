from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.exports.nodes import nodes
from sitgraph.app.exports.replies import TABLE_REPLIES, Download, download
from sitgraph.app.graphs import asking, listing, service
from sitgraph.app.graphs.schemas import (
    EdgesRequest,
    EdgeState,
    GraphState,
    GraphUpdate,
    NodesRequest,
    NodeState,
    QuestionCreate,
)
from sitgraph.app.graphs.service import graph_of, question_of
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
        return service.state(session, question_of(session, graph))


@router.patch("/graphs/{graph}")
def update_graph(access: Operator, graph: str, body: GraphUpdate) -> GraphState:
    """Rename a graph, or set how long it keeps its nodes."""
    return access.write(
        lambda session: service.update(session, question_of(session, graph), body),
        body.model_dump(exclude_unset=True),
    )


@router.get("/graphs/{graph}/nodes", response_model=Page[NodeState], responses=TABLE_REPLIES)
def list_nodes(
    access: Viewer, graph: str, request: Annotated[NodesRequest, Query()]
) -> Page[NodeState] | Download:
    """A page of nodes, or with `format` all of them, in the order that they came."""
    if request.format != "json":
        return download(
            access,
            "nodes",
            request.format,
            lambda session: nodes(session, question_of(session, graph), request),
        )
    with access.read() as session:
        return listing.list_nodes(session, question_of(session, graph), request)


@router.get("/graphs/{graph}/edges")
def list_edges(
    access: Viewer, graph: str, request: Annotated[EdgesRequest, Query()]
) -> Page[EdgeState]:
    """In the order that they came. Groups are listed with their nodes."""
    with access.read() as session:
        return listing.list_edges(session, question_of(session, graph), request)


@router.post("/graphs/{graph}/questions", status_code=201)
def add_question(access: Operator, graph: str, body: QuestionCreate) -> GraphState:
    """Ask something else of the same nodes. `?question=NAME` then selects it on any route."""
    return access.write(lambda session: asking.add(session, graph_of(session, graph), body), body)


@router.delete("/graphs/{graph}/questions", status_code=204)
def delete_question(access: Operator, graph: str) -> None:
    """Delete the question that `?question=` names, with its labels, rounds and predictions."""
    access.write(lambda session: asking.remove(session, question_of(session, graph)))
