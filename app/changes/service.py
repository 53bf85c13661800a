"""Writing the audit log, in the transaction of each change, and reading it."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app import logs
from sitgraph.app.auth.schemas import Caller
from sitgraph.app.changes.schemas import ChangesRequest, ChangeState
from sitgraph.app.pages import Page, page
from sitgraph.app.tables import Change

SERVICE = "sitgraph"
_MAX_LISTED = 100


def record(
    session: Session,
    action: str,
    caller: Caller | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    """The graph is that of the question which the transaction has locked."""
    session.add(
        Change(
            actor=caller.name if caller else SERVICE,
            token=caller.id if caller else None,
            action=action,
            graph=session.info.get("graph"),
            details=dict(details or {}),
            request_id=logs.request_id(),
        )
    )


def summary(body: BaseModel | Mapping[str, Any] | None) -> dict[str, Any]:
    """What was asked for, with long lists cut and counted."""
    if isinstance(body, BaseModel):
        body = body.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
    details = dict(body or {})
    for name, value in list(details.items()):
        if isinstance(value, list) and len(value) > _MAX_LISTED:
            details |= {name: value[:_MAX_LISTED], f"{name}_count": len(value)}
    return details


def list_changes(session: Session, request: ChangesRequest) -> Page[ChangeState]:
    wanted = request.model_dump(include={"graph", "actor", "action"}, exclude_none=True)
    query = select(Change).filter_by(**wanted)
    if request.since:
        query = query.where(Change.at >= request.since)
    return page(
        session, query, Change.key, request, lambda row: ChangeState.model_validate(row.Change)
    )
