from typing import Annotated

from fastapi import APIRouter, Query

from sitgraph.app.audits import breakdowns, error_rates, measurements, service, thresholds
from sitgraph.app.audits.schemas import (
    AccuracyCurve,
    AccuracyCurveRequest,
    AuditCreate,
    AuditItemState,
    AuditState,
    AuditUpdate,
    Calibration,
    Confusion,
    ErrorRates,
    ErrorRatesRequest,
    MeasuredRequest,
    PrecisionCurve,
    PrecisionCurveRequest,
    ThresholdRequest,
    ThresholdState,
)
from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels.schemas import Training
from sitgraph.app.pages import Page
from sitgraph.app.web.paging import Paging

router = APIRouter(tags=["audits"])


@router.post("/graphs/{graph}/audit", status_code=201)
def start_audit(access: Operator, graph: str, body: AuditCreate | None = None) -> AuditState:
    """Draw a random sample of the served predictions. The queue then hands it out."""
    return access.write(
        lambda session: service.start(
            session, question_of(session, graph, "node"), body or AuditCreate()
        ),
        body,
    )


@router.get("/graphs/{graph}/audit")
def get_audit(access: Viewer, graph: str) -> AuditState:
    """The latest audit, and how far it has come."""
    with access.read() as session:
        return service.state(session, question_of(session, graph, "node"))


@router.patch("/graphs/{graph}/audit")
def extend_audit(access: Operator, graph: str, body: AuditUpdate) -> AuditState:
    """Draw more nodes, up to `size` in all."""
    return access.write(
        lambda session: service.extend(session, question_of(session, graph, "node"), body.size),
        body,
    )


@router.post("/graphs/{graph}/audit/close", status_code=202)
def close_audit(access: Operator, graph: str) -> Training:
    """Let the models learn from the audit's labels. It then measures only what it audited."""
    return access.write(lambda session: service.close(session, question_of(session, graph, "node")))


@router.get("/graphs/{graph}/audit/items")
def list_audit_items(access: Viewer, graph: str, paging: Paging) -> Page[AuditItemState]:
    """The sample in the order that it was drawn, with its sampling probabilities."""
    with access.read() as session:
        return service.list_items(session, question_of(session, graph, "node"), paging)


@router.get("/graphs/{graph}/error-rates")
def get_error_rates(
    access: Viewer, graph: str, request: Annotated[ErrorRatesRequest, Query()]
) -> ErrorRates:
    """Accuracy and each class's rates by the audit, with 95% intervals."""
    with access.read() as session:
        return error_rates.measure(session, question_of(session, graph, "node"), request)


@router.get("/graphs/{graph}/audit/confusion")
def get_confusion(
    access: Viewer, graph: str, request: Annotated[MeasuredRequest, Query()]
) -> Confusion:
    """What the predictions of each class turn out to be, with 95% intervals."""
    with access.read() as session:
        return breakdowns.confusion(session, question_of(session, graph, "node"), request)


@router.get("/graphs/{graph}/audit/calibration")
def get_calibration(
    access: Viewer, graph: str, request: Annotated[MeasuredRequest, Query()]
) -> Calibration:
    """The accuracy in each band of confidence, with 95% intervals."""
    with access.read() as session:
        return breakdowns.calibration(session, question_of(session, graph, "node"), request)


@router.get("/graphs/{graph}/audit/precision-curve")
def get_precision_curve(
    access: Viewer, graph: str, request: Annotated[PrecisionCurveRequest, Query()]
) -> PrecisionCurve:
    """A class's estimated precision above each confidence. Only `thresholds` assures one."""
    with access.read() as session:
        return breakdowns.precision_curve(session, question_of(session, graph, "node"), request)


@router.get("/graphs/{graph}/accuracy-curve")
def get_accuracy_curve(
    access: Viewer, graph: str, request: Annotated[AccuracyCurveRequest, Query()]
) -> AccuracyCurve:
    """Each model that any audit has measured, with the number of labels that it learned from."""
    with access.read() as session:
        return measurements.curve(session, question_of(session, graph, "node"), request.limit)


@router.get("/graphs/{graph}/thresholds")
def get_threshold(
    access: Viewer, graph: str, request: Annotated[ThresholdRequest, Query()]
) -> ThresholdState:
    """The confidence above which acting automatically meets a precision, with 95% assurance."""
    with access.read() as session:
        return thresholds.find(session, question_of(session, graph, "node"), request)
