from collections.abc import Callable

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from sitgraph.app import limits
from sitgraph.app.auth.access import OperatorOfAll
from sitgraph.app.errors import Malformed, UnsupportedType
from sitgraph.app.storage.failures import explained
from sitgraph.app.uploads import service
from sitgraph.app.uploads.form import read_form
from sitgraph.app.uploads.openapi import UPLOAD_BODY
from sitgraph.app.uploads.schemas import GraphCreated
from sitgraph.app.uploads.upload import Upload, check, load_json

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
