"""Idempotency-Key: a write that is sent again gets its first reply, and happens only once."""

import hashlib
import re
from dataclasses import dataclass, replace

from pydantic import BaseModel
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from sitgraph.app.errors import Invalid
from sitgraph.app.storage.postgres import lock
from sitgraph.app.tables import Receipt
from sitgraph.app.web.bodies import is_form

HEADER = "Idempotency-Key"
_KEY = re.compile(r"[ -~]{1,255}")


class AlreadyDone(Exception):
    def __init__(self, receipt: Receipt) -> None:
        self.status, self.reply = receipt.status, receipt.reply


@dataclass(frozen=True)
class Repeatable:
    token: str
    key: str
    request_hash: bytes

    @classmethod
    async def of(cls, request: Request) -> Repeatable | None:
        if request.method == "GET" or (key := request.headers.get(HEADER)) is None:
            return None
        if not _KEY.fullmatch(key):
            raise Invalid(f"{HEADER}: must be 1 to 255 ASCII characters, such as a UUID.")
        scope = request.scope
        question = getattr(request.state, "question", None)
        address = repr((request.method, scope["path"], scope["query_string"], question)).encode()
        repeatable = cls(request.state.caller.id, key, hashlib.sha256(address).digest())
        if is_form(scope):
            return repeatable
        return await run_in_threadpool(repeatable.covering, await request.body())

    def covering(self, content: bytes) -> Repeatable:
        """A form is streamed, so its route adds it once it has come."""
        digest = hashlib.sha256(self.request_hash)
        digest.update(content)
        return replace(self, request_hash=digest.digest())

    def replay_if_done(self, session: Session) -> None:
        """A repeat that overtakes the first request waits for it here."""
        lock(session, f"receipt {self.token} {self.key}")
        if receipt := session.get(Receipt, (self.token, self.key)):
            if receipt.request_hash != self.request_hash:
                raise Invalid(f"{HEADER}: it was used for another request. Give each its own.")
            raise AlreadyDone(receipt)

    def keep(self, session: Session, status: int, reply: BaseModel | None) -> None:
        if reply is not None and hasattr(reply, "secret"):
            reply = reply.model_copy(update={"secret": None})
        session.add(
            Receipt(
                token=self.token,
                idempotency_key=self.key,
                request_hash=self.request_hash,
                status=status,
                reply=reply.model_dump_json().encode() if reply else b"",
            )
        )
