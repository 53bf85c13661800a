"""A receiver of webhooks, on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.drill.ledger import Ledger


@contextmanager
def receiving(ledger: Ledger) -> Iterator[str]:
    """Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            # The sender may be killed at any point.
            with suppress(OSError, ValueError):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
                ledger.messages.append((body["data"]["round"], self.headers["webhook-id"]))
                self.send_response(204)
                self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
