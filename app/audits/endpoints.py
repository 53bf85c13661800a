from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.audits import error_rates, service, thresholds
from sitgraph.app.audits.schemas import (
    AuditCreate,
    AuditItemState,
    AuditState,
    AuditUpdate,
    ErrorRates,
    ErrorRatesRequest,
    ThresholdRequest,
    ThresholdState,
)
from sitgraph.app.dependencies import Db, Paging
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels.schemas import Training
from sitgraph.app.pages import Page

router = APIRouter(tags=["audits"])


@router.post("/graphs/{graph}/audit", status_code=201)
def start_audit(database: Db, graph: str, body: AuditCreate | None = None) -> AuditState:
    """Draw a random sample of the served predictions. The queue then hands it out."""
    with database.write() as session:
        return service.start(session, question_of(session, graph, "node"), body or AuditCreate())


@router.get("/graphs/{graph}/audit")
def get_audit(database: Db, graph: str) -> AuditState:
    """The latest audit, and how far it has come."""
    with database.read() as session:
        return service.state(session, question_of(session, graph, "node"))


@router.patch("/graphs/{graph}/audit")
def extend_audit(database: Db, graph: str, body: AuditUpdate) -> AuditState:
    """Draw more nodes, up to `size` in all."""
    with database.write() as session:
        return service.extend(session, question_of(session, graph, "node"), body.size)


@router.post("/graphs/{graph}/audit/close", status_code=202)
def close_audit(database: Db, graph: str) -> Training:
    """Let the models learn from the audit's labels. It then measures only what it audited."""
    with database.write() as session:
        return service.close(session, question_of(session, graph, "node"))


@router.get("/graphs/{graph}/audit/items")
def list_audit_items(database: Db, graph: str, paging: Paging) -> Page[AuditItemState]:
    """The sample in the order that it was drawn, with its sampling probabilities."""
    with database.read() as session:
        return service.list_items(session, question_of(session, graph, "node"), paging)


@router.get("/graphs/{graph}/error-rates")
def get_error_rates(
    database: Db, graph: str, request: Annotated[ErrorRatesRequest, Query()]
) -> ErrorRates:
    """Accuracy and each class's rates by the audit, with 95% intervals."""
    with database.read() as session:
        return error_rates.measure(session, question_of(session, graph, "node"), request)


@router.get("/graphs/{graph}/thresholds")
def get_threshold(
    database: Db, graph: str, request: Annotated[ThresholdRequest, Query()]
) -> ThresholdState:
    """The confidence above which acting automatically meets a precision, with 95% assurance."""
    with database.read() as session:
        return thresholds.find(session, question_of(session, graph, "node"), request)
