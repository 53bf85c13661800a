"""Sending the messages that are due, signed as in Standard Webhooks. Each API process does."""

import base64
import hmac
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from ssl import SSLContext

import anyio
import httpx
from anyio.to_thread import run_sync

from sitgraph.app.background import Persistence
from sitgraph.app.errors import Invalid
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Delivery, Webhook
from sitgraph.app.webhooks import outbox
from sitgraph.app.webhooks.addresses import Networks, vetted_addresses
from sitgraph.app.webhooks.service import SECRET_PREFIX

_POLL_SECONDS = 0.25
_REPLY_SECONDS, _CONNECT_SECONDS = 15, 5
# A short reply is read to its end, so that the next message can use the same connection.
_MAX_REPLY_BYTES = 2**16
logger = logging.getLogger(__name__)


class Sender:
    def __init__(self, database: Database, allowed: Networks) -> None:
        self._database, self._allowed = database, allowed
        self._persistence = Persistence("Sending webhooks")

    @cached_property
    def _tls(self) -> SSLContext:
        return httpx.create_ssl_context()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async def poll() -> None:
            persistence = Persistence("Looking for webhook messages")
            while True:
                with persistence.attempt():
                    for key in await run_sync(outbox.due_webhooks, self._database):
                        tasks.start_soon(self.send_due, key)
                await anyio.sleep(_POLL_SECONDS)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(poll)
            yield
            tasks.cancel_scope.cancel()

    async def send_due(self, webhook_key: int) -> None:
        """One batch, in order, up to the first that fails."""
        with self._persistence.attempt():
            if not (taken := await run_sync(outbox.take, self._database, webhook_key)):
                return
            (webhook, deliveries), attempts = taken, []
            deadline = time.monotonic() + outbox.HOLD.total_seconds() - 2 * _REPLY_SECONDS
            try:
                async with httpx.AsyncClient(verify=self._tls, trust_env=False) as client:
                    for delivery in deliveries:
                        error = await self._attempt(client, webhook, delivery)
                        attempts.append((delivery, error))
                        if error:
                            logger.warning("Webhook %s failed: %s", webhook.id, error)
                        if error or time.monotonic() > deadline:
                            break
            finally:
                with anyio.CancelScope(shield=True):
                    await run_sync(outbox.settle, self._database, webhook, attempts)

    async def _attempt(
        self, client: httpx.AsyncClient, webhook: Webhook, delivery: Delivery
    ) -> str | None:
        """Returns why it failed."""
        try:
            with anyio.fail_after(_REPLY_SECONDS):
                *others, last = await run_sync(
                    vetted_addresses, webhook.url, self._allowed, abandon_on_cancel=True
                )
                for address in others:
                    with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                        return await _post(client, address, webhook, delivery)
                return await _post(client, last, webhook, delivery)
        except Invalid as refusal:
            return str(refusal)
        except TimeoutError:
            return f"There was no reply within {_REPLY_SECONDS} s."
        except Exception as error:  # A malformed reply raises more kinds than HTTPError.
            # Those may quote the reply, which is not ours to show.
            cause = f": {error}" if isinstance(error, httpx.ConnectError) else ""
            return f"The request failed with {type(error).__name__}{cause}."


async def _post(
    client: httpx.AsyncClient, address: str, webhook: Webhook, delivery: Delivery
) -> str | None:
    url, (body, headers) = httpx.URL(webhook.url), _signed(webhook, delivery)
    async with client.stream(
        "POST",
        url.copy_with(host=address),
        content=body,
        headers=headers | {"Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode()},
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
    ) as reply:
        async for _ in reply.aiter_raw():
            if reply.num_bytes_downloaded > _MAX_REPLY_BYTES:
                break
    return None if reply.is_success else f"The reply had the status {reply.status_code}."


def _signed(webhook: Webhook, delivery: Delivery) -> tuple[bytes, dict[str, str]]:
    event = {"type": delivery.type, "timestamp": delivery.created_at.isoformat()}
    body = json.dumps(event | {"sequence": delivery.key, "data": delivery.data}).encode()
    # With the time, since a restored database may give a sequence number out again.
    message_id = f"msg_{webhook.id}_{delivery.key}_{int(delivery.created_at.timestamp())}"
    sent_at = str(int(time.time()))
    secret = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(secret, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return body, {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
