"""The console in Chromium: from a key to the next post during a round, and each page's load."""

import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import environment_of, parse_arguments, print_table
from sitgraph.app.local_service import LocalService, local_service

KEYS, KEY_PAUSE_SECONDS, LOADS, AUDITED = 150, 0.4, 5, 200
# From the key's own timestamp to the frame after the one that shows another post, whole.
_TIME_KEYS = """() => {
    const shown = () => document.querySelector(".review-bench bdi")?.textContent;
    window.waits = [];
    addEventListener("keydown", ({ timeStamp }) => {
        const before = shown();
        const look = () => [undefined, before].includes(shown()) || has(".loading")
            ? requestAnimationFrame(look)
            : setTimeout(() => waits.push(performance.now() - timeStamp));
        requestAnimationFrame(look);
    }, { capture: true });
}"""
# From the start of the navigation until the page has a heading and no part of it is loading.
_TIME_LOAD = """window.has = (selector) => document.querySelector(selector);
window.loaded = new Promise((done) => {
    const look = () => has("main :is(h1, h2)") && !has(".loading")
        ? setTimeout(() => done(performance.now()))
        : requestAnimationFrame(look);
    look();
})"""


def opened(browser: Browser, service: LocalService, route: str) -> Page:
    """In a new profile, so with nothing cached."""
    page, url = browser.new_page(), service.client.base_url
    held = json.dumps(json.dumps({"secret": service.token}))
    page.add_init_script(f"localStorage.setItem('sitgraph.token', {held}); {_TIME_LOAD}")
    page.goto(f"{url}/#/{route}", wait_until="commit")
    return page


def load_seconds(browser: Browser, service: LocalService, route: str) -> list[float]:
    times = []
    for _ in range(LOADS):
        with opened(browser, service, route) as page:
            times.append(page.evaluate("window.loaded") / 1000)
    return times


def key_milliseconds(page: Page, service: LocalService, graph: str) -> list[float]:
    """Only those keys count that were pressed while a round ran."""
    page.evaluate("window.loaded")
    page.evaluate(_TIME_KEYS)
    waits: list[float] = []
    while len(waits) < KEYS:
        jobs = service.call("GET", f"/graphs/{graph}")["jobs"]
        page.keyboard.press(str(1 + len(waits) % 2))
        time.sleep(KEY_PAUSE_SECONDS)
        while (wait := page.evaluate("waits.pop()")) is None:
            time.sleep(0.05)
        if any(job["kind"] == "round" and job["status"] == "running" for job in jobs):
            waits.append(wait)
    return waits


def main() -> None:
    data, settings = parse_arguments(__doc__)
    with (
        tempfile.TemporaryDirectory() as home,
        local_service(Path(home), environment_of(settings)) as service,
        sync_playwright() as playwright,
    ):
        upload = data.upload(data.sample(min_per_class=1, seed=0), {"rounds": 1})
        graph = service.api.graph(service.call("POST", "/graphs", upload)["id"])
        graph.wait(progress=False)
        service.call("POST", f"/graphs/{graph.id}/audit", {"size": AUDITED})
        truth, audited = data.truth, graph.queue(AUDITED, order="audit")["items"]
        graph.label({item["node"]: truth[item["node"]] for item in audited})
        graph.wait(progress=False)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        screens = ["review", "overview", "explore", "team", "settings"]
        screens += ["explore?search=no+such+words", f"explore?node={audited[0]['node']}"]
        screens += ["overview?view=automation", "overview?view=rounds"]
        routes = {"graphs": "", "tokens": "admin", "audit log": "admin?section=log"} | {
            screen: f"graphs/{graph.id}/{screen}" for screen in screens
        }
        idle = {name: load_seconds(browser, service, route) for name, route in routes.items()}
        with opened(browser, service, routes["review"]) as page:
            waits = key_milliseconds(page, service, graph.id)
        graph.start_rounds(20)
        busy = {name: load_seconds(browser, service, route) for name, route in routes.items()}
        assert graph.state()["busy"], "The rounds ended before the pages were timed."

    p95 = statistics.quantiles(waits, n=20)[-1]
    print(f"{data.name}: from a key to the next post, during a round")
    print(
        f"median {statistics.median(waits):.0f} ms, p95 {p95:.0f} ms, worst {max(waits):.0f} ms\n"
    )
    print_table(
        ["Page", "Idle: median and worst", "During a round"],
        [
            [
                name,
                *(
                    f"{statistics.median(each[name]):.2f}, {max(each[name]):.2f} s"
                    for each in (idle, busy)
                ),
            ]
            for name in routes
        ],
    )


if __name__ == "__main__":
    main()
