from typing import Annotated

from fastapi import APIRouter, Query, Request
from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Admin
from sitgraph.app.graphs.service import question_of
from sitgraph.app.pages import Page
from sitgraph.app.web.paging import Paging
from sitgraph.app.webhooks import service
from sitgraph.app.webhooks.addresses import vetted_addresses
from sitgraph.app.webhooks.schemas import (
    DeliveriesRequest,
    DeliveryState,
    WebhookCreate,
    WebhookCreated,
    WebhookState,
)

router = APIRouter(tags=["webhooks"])


@router.post("/graphs/{graph}/webhooks", status_code=201)
def create_webhook(access: Admin, graph: str, body: WebhookCreate, http: Request) -> WebhookCreated:
    """It hears of what happens from now on, signed as in Standard Webhooks."""
    vetted_addresses(str(body.url), http.app.state.settings.webhook_networks)
    # The rest of a URL is often a secret.
    details = {"host": body.url.host, "rounds": body.rounds, "thresholds": body.thresholds}
    return access.write(
        lambda session: service.create(session, question_of(session, graph), body), details
    )


@router.get("/graphs/{graph}/webhooks")
def list_webhooks(access: Admin, graph: str, paging: Paging) -> Page[WebhookState]:
    """Oldest first."""
    with access.read() as session:
        return service.list_webhooks(session, question_of(session, graph), paging)


@router.delete("/graphs/{graph}/webhooks/{webhook}", status_code=204)
def delete_webhook(access: Admin, graph: str, webhook: str) -> None:
    """The messages that still wait for it go too."""

    def work(session: Session) -> None:
        session.delete(service.get(session, question_of(session, graph), webhook))

    access.write(work)


@router.get("/graphs/{graph}/webhooks/{webhook}/deliveries")
def list_deliveries(
    access: Admin, graph: str, webhook: str, request: Annotated[DeliveriesRequest, Query()]
) -> Page[DeliveryState]:
    """Its messages of the last 30 days."""
    with access.read() as session:
        found = service.get(session, question_of(session, graph), webhook)
        return service.list_deliveries(session, found, request)
