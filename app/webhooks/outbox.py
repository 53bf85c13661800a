"""Which messages are due, and what becomes of one after an attempt."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import exists, select, update

from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Delivery, Webhook, now

# The schedule that Standard Webhooks suggests. It spans three days.
_RETRY_SECONDS = (5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)
_GIVE_UP_AFTER = timedelta(days=4)
# How long a sender that dies keeps others from its webhook.
HOLD = timedelta(seconds=60)
# So that a receiver that is down gets one attempt at a time, however many messages wait.
_PAUSE_AFTER_FAILURE = timedelta(seconds=5)
_BATCH = 200


def due_webhooks(database: Database) -> Sequence[int]:
    has_due = exists().where(Delivery.webhook_key == Webhook.key, Delivery.due_at <= now())
    with database.read() as session:
        return session.scalars(
            select(Webhook.key).where(Webhook.busy_until <= now(), has_due)
        ).all()


def take(database: Database, key: int) -> tuple[Webhook, Sequence[Delivery]] | None:
    """A webhook and its next messages, unless another process has it."""
    free = update(Webhook).where(Webhook.key == key, Webhook.busy_until <= now())
    due = select(Delivery).where(Delivery.webhook_key == key, Delivery.due_at <= now())
    with database.write() as session:
        if webhook := session.scalar(free.values(busy_until=now() + HOLD).returning(Webhook)):
            return webhook, session.scalars(
                due.order_by(Delivery.due_at, Delivery.key).limit(_BATCH)
            ).all()
    return None


def settle(
    database: Database, webhook: Webhook, attempts: Sequence[tuple[Delivery, str | None]]
) -> None:
    """Record each attempt with its error, if any, and let go of the webhook."""
    pause = _PAUSE_AFTER_FAILURE * any(error for _, error in attempts)
    own = update(Delivery).where(Delivery.webhook_key == webhook.key)
    with database.write() as session:
        session.execute(update(Webhook).filter_by(key=webhook.key).values(busy_until=now() + pause))
        tried = own.values(attempts=Delivery.attempts + 1)
        delivered = [delivery.key for delivery, error in attempts if not error]
        session.execute(
            tried.where(Delivery.key.in_(delivered)).values(
                due_at=None, delivered_at=now(), error=None
            )
        )
        for delivery, error in attempts:
            if error:
                waits = _RETRY_SECONDS[delivery.attempts :]
                due_at = now() + timedelta(seconds=waits[0]) if waits else None
                session.execute(
                    tried.filter_by(key=delivery.key).values(due_at=due_at, error=error)
                )
                stale = Delivery.due_at.is_not(None) & (
                    Delivery.created_at < now() - _GIVE_UP_AFTER
                )
                session.execute(own.where(stale).values(due_at=None, error=error))
