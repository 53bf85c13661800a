"""Idempotency-Key: a write that is sent again gets its first reply, and happens only once."""

import hashlib
import re
from dataclasses import dataclass

from pydantic import BaseModel
from python_multipart.multipart import parse_options_header
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from sitgraph.app.errors import Invalid
from sitgraph.app.storage.postgres import lock
from sitgraph.app.tables import Receipt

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
    async def of(cls, request: Request) -> "Repeatable | None":
        if request.method == "GET" or (key := request.headers.get(HEADER)) is None:
            return None
        if not _KEY.fullmatch(key):
            raise Invalid(f"{HEADER}: must be 1 to 255 ASCII characters, such as a UUID.")
        request_hash = await run_in_threadpool(_hashed, request, await request.body())
        return cls(request.state.caller.id, key, request_hash)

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


def _hashed(request: Request, body: bytes) -> bytes:
    digest = hashlib.sha256(repr((request.method, request.scope["path"])).encode())
    # A client draws a form's boundary anew each time that it sends it.
    _, options = parse_options_header(request.headers.get("content-type"))
    digest.update(body.replace(options.get(b"boundary", b""), b""))
    return digest.digest()
