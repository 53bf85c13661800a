from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.auth.access import Admin
from sitgraph.app.changes import service
from sitgraph.app.changes.schemas import ChangesRequest, ChangeState
from sitgraph.app.pages import Page

router = APIRouter(tags=["audit log"])


@router.get("/audit-log")
def list_changes(access: Admin, request: Annotated[ChangesRequest, Query()]) -> Page[ChangeState]:
    """Every change."""
    with access.read() as session:
        return service.list_changes(session, request)
