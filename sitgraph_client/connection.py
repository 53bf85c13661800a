"""Requests that are safe to repeat, and are repeated."""

import json
import random
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from time import sleep, time
from typing import IO, Any

import httpx

from sitgraph_client.errors import ApiError, InvalidInput, Unreachable
from sitgraph_client.forms import Form
from sitgraph_client.values import plain

Query = Mapping[str, Any]
_PASSING_STATUSES = {429, 502, 503, 504}
_FIRST_PAUSE_SECONDS, _LAST_PAUSE_SECONDS, _MAX_RETRY_AFTER_SECONDS = 0.25, 15, 120


class Connection:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http, self._retries = http, retries

    def request(self, method: str, path: str, body: Any = None, query: Query | None = None) -> Any:
        """`body` is a Form, or goes as JSON."""
        # Every attempt has the same key, so the write happens once.
        headers = {} if method == "GET" else {"Idempotency-Key": str(uuid.uuid4())}
        parts: dict[str, Any] = {}
        if isinstance(body, Form):
            parts = {"data": body.fields, "files": body.files}
        elif body is not None:
            headers["Content-Type"] = "application/json"
            parts = {"content": json.dumps(plain(body))}
        return self._exchange(self._json, method, path, query, headers=headers, **parts)

    def items(self, path: str, query: Query) -> Iterator[Any]:
        """Those of every page, each fetched when it is needed."""
        page = self.request("GET", path, query=query)
        yield from page["items"]
        while page["next"] is not None:
            following = {**query, "cursor": page["next"], "limit": self.page_size}
            page = self.request("GET", path, query=following)
            yield from page["items"]

    @cached_property
    def page_size(self) -> int:
        return self.request("GET", "/limits")["max_page_size"]

    def download(self, path: str, query: Query, file: IO[bytes]) -> None:
        def save(reply: httpx.Response) -> None:
            file.seek(0)
            file.truncate()
            file.writelines(reply.iter_bytes())

        self._exchange(save, "GET", path, query)

    def _exchange[T](
        self,
        read: Callable[[httpx.Response], T],
        method: str,
        path: str,
        query: Query | None,
        **parts: Any,
    ) -> T:
        given = {
            name: json.dumps(plain(value)) if isinstance(value, Mapping) else plain(value)
            for name, value in (query or {}).items()
            if value is not None
        }
        try:
            # httpx rewinds a form's files each time that it sends them.
            request = self.http.build_request(method, path, params=given or None, **parts)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InvalidInput(f"An id, name or option cannot be sent: {error}.") from None
        attempt = 0
        while True:
            may_retry, pause = attempt < self._retries, _backoff(attempt)
            try:
                with closing(self.http.send(request, stream=True)) as reply:
                    if reply.is_success:
                        return read(reply)
                    pause = max(pause, _retry_after(reply))
                    is_passing = reply.status_code in _PASSING_STATUSES
                    if not (may_retry and is_passing and pause <= _MAX_RETRY_AFTER_SECONDS):
                        raise self._refusal(reply)
            except httpx.RequestError as error:
                if not may_retry:
                    raise self._unreachable(error) from error
            sleep(pause)
            attempt += 1

    def _json(self, reply: httpx.Response) -> Any:
        try:
            return json.loads(reply.read()) if reply.status_code != 204 else None
        except ValueError:
            raise self._foreign(reply) from None

    def _refusal(self, reply: httpx.Response) -> ApiError:
        try:
            return ApiError(reply.status_code, str(json.loads(reply.read())["detail"]))
        except ValueError, LookupError, TypeError:
            return self._foreign(reply)

    def _foreign(self, reply: httpx.Response) -> ApiError:
        return ApiError(
            reply.status_code,
            f"{self._server} replied {reply.status_code} {reply.reason_phrase}, and not as "
            "SIT-Graph does. Check the URL, and any proxy before the server.",
        )

    def _unreachable(self, error: httpx.RequestError) -> Unreachable:
        cause = (str(error) or type(error).__name__).rstrip(".")
        return Unreachable(
            f"No reply from {self._server}: {cause}. See that `sitgraph serve` runs there, or "
            "set SITGRAPH_URL."
        )

    @property
    def _server(self) -> str:
        return str(self.http.base_url.copy_with(userinfo=b"")).rstrip("/")


def _backoff(attempt: int) -> float:
    """Random, so that clients that failed together do not come back together."""
    longest = min(_FIRST_PAUSE_SECONDS * 2 ** min(attempt, 16), _LAST_PAUSE_SECONDS)
    return longest * random.uniform(0.5, 1)


def _retry_after(reply: httpx.Response) -> float:
    """The header holds seconds or a date."""
    header = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return (
            int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time()
        )
    return 0
