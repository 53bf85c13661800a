"""Adding, listing and removing a graph's webhooks."""

import base64
import secrets
from typing import Any

from sqlalchemy import case, select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, Invalid, NotFound, quoted
from sitgraph.app.labels.classes import Classes
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.tables import Delivery, Question, Webhook
from sitgraph.app.webhooks import events
from sitgraph.app.webhooks.schemas import (
    DeliveriesRequest,
    DeliveryState,
    WebhookCreate,
    WebhookCreated,
    WebhookState,
)

SECRET_PREFIX = "whsec_"
MAX_WEBHOOKS = 20
_status = case(
    (Delivery.due_at.is_not(None), "waiting"),
    (Delivery.delivered_at.is_not(None), "delivered"),
    else_="failed",
)


def create(session: Session, question: Question, body: WebhookCreate) -> WebhookCreated:
    if not body.rounds and not body.thresholds:
        raise Invalid("This webhook would never be called. Give `thresholds`, or `rounds: true`.")
    if body.thresholds and question.is_link:
        raise Invalid("thresholds: the graph's task is `link`, so its nodes have no predictions.")
    if len(events.webhooks_of(session, question.key)) >= MAX_WEBHOOKS:
        raise Conflict(f"The graph has {MAX_WEBHOOKS} webhooks, which is the limit. Delete one.")
    thresholds = Classes(question.classes).respelt(body.thresholds, "thresholds")
    webhook = Webhook(
        question_key=question.key,
        url=str(body.url),
        secret=SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode(),
        rounds=body.rounds,
        thresholds=thresholds,
    )
    session.add(webhook)
    session.flush()
    return WebhookCreated.model_validate(webhook, from_attributes=True)


def get(session: Session, question: Question, webhook_id: str) -> Webhook:
    query = select(Webhook).filter_by(question_key=question.key, id=webhook_id)
    if webhook := session.scalar(query):
        return webhook
    raise NotFound(f"The graph has no webhook {quoted(webhook_id)}.")


def list_webhooks(session: Session, question: Question, paging: PageRequest) -> Page[WebhookState]:
    def convert(row: Any) -> WebhookState:
        return WebhookState.model_validate(row.Webhook, from_attributes=True)

    query = select(Webhook).filter_by(question_key=question.key)
    return page(session, query, Webhook.key, paging, convert)


def list_deliveries(
    session: Session, webhook: Webhook, request: DeliveriesRequest
) -> Page[DeliveryState]:
    query = select(Delivery.__table__, Delivery.key.label("sequence"), _status.label("status"))
    query = query.where(Delivery.webhook_key == webhook.key)
    if request.status:
        query = query.where(_status == request.status)
    return page(session, query, Delivery.key, request, lambda row: DeliveryState(**row._mapping))
