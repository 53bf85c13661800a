from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from sitgraph.app.auth.access import Access, Operator, OperatorOfAll, Viewer
from sitgraph.app.errors import NotFound, UnsupportedType
from sitgraph.app.graphs.service import graph_of
from sitgraph.app.uploads import openapi, service
from sitgraph.app.uploads.form import Form
from sitgraph.app.uploads.multipart import received_form
from sitgraph.app.uploads.schemas import GraphCreated, NodesStored, Report
from sitgraph.app.web.bodies import is_form, media_type

router = APIRouter(tags=["graphs"])
DryRun = Annotated[bool, Query(description="Store nothing, and reply with the report alone.")]


@router.post(
    "/graphs",
    status_code=201,
    responses={
        200: {"model": Report, "description": "A dry run's report."},
        202: {"model": GraphCreated, "description": "The files are large, and load as a job."},
    },
    openapi_extra={"requestBody": openapi.NEW_GRAPH},
)
async def create_graph(
    access: OperatorOfAll, request: Request, response: Response, dry_run: DryRun = False
) -> GraphCreated | Report:
    """Upload JSON, or a form with files. Training starts once two classes have labels."""
    async with _received(request, access) as body:
        if dry_run:
            response.status_code = 200
            return await run_in_threadpool(service.try_creating, body)
        inline_bytes = request.app.state.settings.inline_upload_bytes
        created, status = await run_in_threadpool(service.create, access, body, inline_bytes)
    response.status_code = status or 201
    return created


@router.post(
    "/graphs/{graph}/nodes",
    responses={202: {"model": NodesStored, "description": "The files load as a job."}},
    openapi_extra={"requestBody": openapi.MORE_NODES},
)
async def upsert_nodes(
    access: Operator, graph: str, request: Request, response: Response, dry_run: DryRun = False
) -> NodesStored | Report:
    """Add nodes and edges, or change them by their ids. New nodes are scored without a round."""
    async with _received(request, access) as body:
        if dry_run:
            return await run_in_threadpool(service.try_extending, access, graph, body)
        inline_bytes = request.app.state.settings.inline_upload_bytes
        stored, status = await run_in_threadpool(service.extend, access, graph, body, inline_bytes)
    response.status_code = status or 200
    return stored


@router.get("/graphs/{graph}/report")
def get_report(access: Viewer, graph: str) -> Report:
    """What the graph's upload held, or the latest files that were added to it."""
    with access.read() as session:
        if report := graph_of(session, graph).report:
            return Report(**report)
    raise NotFound("The graph has no report. A load leaves one when it succeeds.")


@asynccontextmanager
async def _received(request: Request, access: Access) -> AsyncIterator[bytes | Form]:
    if media_type(request.headers) == "application/json":
        yield await request.body()
    elif is_form(request.scope):
        async with received_form(request) as form:
            if access.repeatable:
                access.repeatable = access.repeatable.covering(await run_in_threadpool(form.digest))
            yield form
    else:
        raise UnsupportedType("Send application/json, or multipart/form-data with files.")
