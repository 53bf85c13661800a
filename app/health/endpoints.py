from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from sitgraph.app import limits
from sitgraph.app.auth.access import Viewer, ViewerOfAll
from sitgraph.app.health.service import Readiness, readiness
from sitgraph.app.web.problems import problem

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def get_health() -> dict[str, str]:
    """This process is up. It needs no token."""
    return {"status": "ok"}


@router.get("/readyz", response_model=Readiness, responses={503: {"model": Readiness}})
def get_readiness(request: Request) -> Readiness | JSONResponse:
    """503 if the database, the broker or a lane's workers are `missing`. It needs no token."""
    found = readiness(request.app.state.database, request.app.state.broker)
    return problem(503, **found.model_dump()) if found.missing else found


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(access: ViewerOfAll, request: Request) -> PlainTextResponse:
    """For Prometheus."""
    text = generate_latest(request.app.state.metrics)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/limits")
def get_limits(access: Viewer) -> limits.Limits:
    """The limits that this server is set to."""
    return limits.Limits(
        **{name: getattr(limits.in_force.get(), name) for name in limits.Limits.model_fields}
    )
