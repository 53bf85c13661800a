"""The FastAPI application, and the chores that run beside it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from prometheus_client import CollectorRegistry, ProcessCollector

from sitgraph.app import housekeeping
from sitgraph.app.audits.endpoints import router as audits
from sitgraph.app.auth.admin_token import admin_token
from sitgraph.app.auth.callers import Callers
from sitgraph.app.auth.endpoints import router as tokens
from sitgraph.app.auth.sign_in import SignInLink
from sitgraph.app.background import repeating
from sitgraph.app.changes.endpoints import router as changes
from sitgraph.app.classes.endpoints import router as classes
from sitgraph.app.comparisons.endpoints import router as comparisons
from sitgraph.app.console.endpoints import serve_console
from sitgraph.app.erasure.endpoints import router as erasure
from sitgraph.app.explanations.endpoints import router as explanations
from sitgraph.app.exports.endpoints import router as exports
from sitgraph.app.graphs.endpoints import router as graphs
from sitgraph.app.health.endpoints import router as health
from sitgraph.app.health.metrics import ServiceMetrics
from sitgraph.app.history.endpoints import router as history
from sitgraph.app.jobs.broker import Broker
from sitgraph.app.jobs.supervisor import supervised
from sitgraph.app.jobs.sweeper import sweeping
from sitgraph.app.labels.endpoints import router as labels
from sitgraph.app.links.endpoints import router as links
from sitgraph.app.living.endpoints import router as living
from sitgraph.app.neighbours.endpoints import router as neighbours
from sitgraph.app.predictions.endpoints import router as predictions
from sitgraph.app.promotion.endpoints import router as promotion
from sitgraph.app.promotion.service import keep_rounds
from sitgraph.app.review.endpoints import router as review
from sitgraph.app.rounds.endpoints import router as rounds
from sitgraph.app.search.endpoints import router as search
from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.schema import migrate
from sitgraph.app.tables import Lane
from sitgraph.app.uploads.endpoints import router as uploads
from sitgraph.app.votes.endpoints import router as votes
from sitgraph.app.web.gate import Gate
from sitgraph.app.web.observer import Observer
from sitgraph.app.web.openapi import REFUSAL, DescribedApi
from sitgraph.app.web.problems import handle_errors
from sitgraph.app.webhooks.endpoints import router as webhooks
from sitgraph.app.webhooks.sender import Sender

_ROUTERS = (
    *(predictions, explanations, uploads, graphs, labels, review, links, rounds, promotion, audits),
    *(votes, neighbours, living, history, classes, comparisons, erasure, search),
    *(exports, webhooks, tokens, changes, health),
)


def create_api(settings: Settings) -> FastAPI:
    """Migrate the database and return the application. Without a broker, it runs the worker too."""
    database = Database(settings)
    migrate(database)
    with database.write() as session:
        keep_rounds(session, settings.kept_rounds)
    broker = Broker(settings.broker_url) if settings.broker_url else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(database.close)
            if not broker:
                stack.enter_context(supervised(settings, Lane))
            stack.enter_context(sweeping(database, broker, settings.lease_seconds))
            tidy = partial(housekeeping.tidy, database)
            stack.enter_context(repeating("Housekeeping", tidy, housekeeping.EVERY_SECONDS))
            await stack.enter_async_context(Sender(database, settings.webhook_networks).running())
            yield

    api = DescribedApi(
        title="SIT-Graph",
        summary="Classify every node of a text-attributed graph from about 1% of its labels.",
        version=version("sitgraph"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    metrics = CollectorRegistry()
    metrics.register(ServiceMetrics(database, broker))
    ProcessCollector(registry=metrics)
    api.state.settings, api.state.metrics = settings, metrics
    api.state.database, api.state.broker = database, broker
    api.state.sign_in_link = SignInLink()
    api.add_middleware(Gate, callers=Callers(database, admin_token(settings)), stated=settings)
    api.add_middleware(Observer, registry=metrics)
    handle_errors(api)
    # First, since a page asks for a hundred files and each request walks the routes in turn.
    serve_console(api)
    for router in _ROUTERS:
        api.include_router(router, responses={"4XX": REFUSAL})
    return api
