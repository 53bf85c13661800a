"""Where the server is, and how a name goes into a path."""

import os
from ipaddress import ip_address
from urllib.parse import quote

import httpx

from sitgraph_client.errors import InvalidInput

DEFAULT_URL = "http://127.0.0.1:8000"


def server_url(given: str | None = None) -> httpx.URL:
    """The message repeats no part of it, which may be a password."""
    try:
        url = httpx.URL(
            (os.environ.get("SITGRAPH_URL") or DEFAULT_URL if given is None else given).strip()
        )
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except httpx.InvalidURL, UnicodeError:
        pass
    raise InvalidInput(f"The server's URL must be like {DEFAULT_URL}.")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def segment(name: object) -> str:
    """Dots too, since `.` and `..` would be resolved as steps in the path."""
    return quote(str(name), safe="", errors="replace").replace(".", "%2E")
