import shutil
import socket
import threading
import time

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from tests.console.browsing import Console

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    # For one module only: while Playwright runs, its event loop is in the way of other tests'.
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def database_url():
    """The API's own tests cover PostgreSQL."""


@pytest.fixture
def console(service, browser):
    """The `service` on a real port. Its worker still runs only when the test says so."""
    config = uvicorn.Config(service.client.app, lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        console = Console(browser, service, listener.getsockname()[1])
        yield console
        console.close()
        server.should_exit = True
        thread.join()
    assert not console.faults
