from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from sitgraph.app import limits
from sitgraph.app.auth.access import Operator, OperatorOfAll, Viewer
from sitgraph.app.errors import Malformed, UnsupportedType
from sitgraph.app.graphs import service
from sitgraph.app.graphs.form import read_form
from sitgraph.app.graphs.openapi import UPLOAD_BODY
from sitgraph.app.graphs.schemas import GraphCreated, GraphState, NodesRequest, NodeState
from sitgraph.app.graphs.upload import Upload, check, load_json
from sitgraph.app.pages import Page
from sitgraph.app.storage.failures import explained
from sitgraph.app.web.paging import Paging

router = APIRouter(tags=["graphs"])


@router.post("/graphs", status_code=201, openapi_extra={"requestBody": UPLOAD_BODY})
async def create_graph(access: OperatorOfAll, request: Request) -> GraphCreated:
    """Upload JSON, or a form with CSV files. Training starts once two classes have labels."""

    def store(read: Callable[[], Upload]) -> GraphCreated:
        upload, actor = read(), access.caller.name
        return access.write(lambda session: service.create(session, upload, actor), upload.summary)

    match request.headers.get("content-type", "").partition(";")[0].strip().lower():
        case "application/json":
            body = await request.body()
            return await run_in_threadpool(
                store, lambda: check(load_json(body, "The body", is_upload=True))
            )
        case "multipart/form-data":
            # The form parser silently drops a part that is cut short.
            if not (await request.body())[-8:].rstrip().endswith(b"--"):
                raise Malformed("The form is cut short: it lacks its last boundary. Send it again.")
            # The parser spools large files to the disk, which may be full.
            with explained():
                async with request.form(max_part_size=limits.limit("body_bytes")) as form:
                    return await run_in_threadpool(store, lambda: read_form(form))
    raise UnsupportedType("Send application/json, or multipart/form-data with CSV files.")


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
