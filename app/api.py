"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from sitgraph.app import problems
from sitgraph.app.audits.endpoints import router as audits
from sitgraph.app.auth.gate import Gate
from sitgraph.app.auth.token import admin_token
from sitgraph.app.database import Database
from sitgraph.app.explanations.endpoints import router as explanations
from sitgraph.app.graphs.endpoints import router as graphs
from sitgraph.app.graphs.schemas import GraphCreate
from sitgraph.app.jobs.supervisor import embedded_worker
from sitgraph.app.labels.endpoints import router as labels
from sitgraph.app.links.endpoints import router as links
from sitgraph.app.predictions.endpoints import router as predictions
from sitgraph.app.promotion.endpoints import router as promotion
from sitgraph.app.review.endpoints import router as review
from sitgraph.app.rounds.endpoints import router as rounds
from sitgraph.app.settings import Settings

_SCHEMAS = "#/components/schemas/"
# The gate checks the token and handlers write the problems, so FastAPI can infer neither.
_REFUSAL = {
    "description": "Refused. `detail` names the cause and the remedy, and nothing was stored.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}},
}


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        _, described = models_json_schema(
            [(GraphCreate, "validation"), (problems.Problem, "validation")],
            ref_template=_SCHEMAS + "{model}",
        )
        components = document["components"]
        components["schemas"] = described["$defs"] | components["schemas"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        document["paths"]["/healthz"]["get"]["security"] = []
        return document


def create_api(settings: Settings, *, with_worker: bool = True) -> FastAPI:
    """Prepare the home folder, migrate the database and return the application."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = Database(settings)
    database.migrate()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with embedded_worker(settings) if with_worker else nullcontext():
            yield
        database.engine.dispose()

    api = Api(
        title="SIT-Graph",
        summary="Classify every node of a text-attributed graph from about 1% of its labels.",
        version=version("sitgraph"),
        lifespan=lifespan,
        redoc_url=None,
    )
    api.state.database = database
    # This catches bodies of unstated length. The gate, added last, comes first and takes the rest.
    api.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_body_bytes)
    api.add_middleware(Gate, token=admin_token(settings), max_body_bytes=settings.max_body_bytes)
    problems.handle_errors(api, settings.max_body_bytes)
    routers = predictions, explanations, graphs, labels, review, links, rounds, promotion, audits
    for router in routers:
        api.include_router(router, responses={"4XX": _REFUSAL})

    @api.get("/healthz", tags=["health"])
    async def health() -> dict[str, str]:
        """The API is up. It needs no token."""
        return {"status": "ok"}

    return api
