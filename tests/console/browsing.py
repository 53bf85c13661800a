"""Pages of the console in Chromium, watched for what must never happen on any of them."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.harness import TOKEN

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
TABLET = {"width": 768, "height": 1024}


class Console:
    def __init__(self, browser, service, port):
        self.browser, self.service, self.port = browser, service, port
        self.url, self.faults, self._contexts = f"http://127.0.0.1:{port}/", [], []

    def open(self, route="", role="admin", **token):
        """A browser of its own at `#/route`, signed in unless `role` is None."""
        self._contexts.append(context := self.browser.new_context())
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: self.faults.append(f"A script ran: {dialog.message}"))
        page.on("console", self._check_message)
        page.on("request", self._check_request)
        if role:
            secret = TOKEN
            if role != "admin" or token:
                secret = self.service.token(role, **token)["Authorization"].removeprefix("Bearer ")
            page.goto(f"{self.url}healthz")
            held = json.dumps({"secret": secret})
            page.evaluate("held => localStorage.setItem('sitgraph.token', held)", held)
        page.goto(f"{self.url}#/{route}")
        return page

    def close(self):
        for context in self._contexts:
            context.close()

    def _check_message(self, message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    def _check_request(self, request):
        if not request.url.startswith((self.url, f"blob:{self.url}", "data:")):
            self.faults.append(f"It fetched {request.url}")


def check_page(page):
    """No serious finding of axe-core in either theme, no sideways scrolling, no live markup."""
    expect(page.locator(".loading")).to_have_count(0)
    desktop = page.viewport_size
    for scheme, size in ("dark", TABLET), ("light", desktop):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found = [
            (violation["id"], node["html"], node["failureSummary"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not found, (scheme, found)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert not page.locator("main :is(img, b, script, iframe, a:not([href^='#/']))").count()
