"""The whole way, as a moderator goes it: from the sign-in link to a file of predictions."""

import csv
import io

from playwright.sync_api import expect

from tests.console.browsing import MARKUP, check_page
from tests.console.test_upload import choose

SAID = {"kind": "thanks, lovely garden", "spam": "cheap watches for sale"}
TRUTH = {f"p{number}": name for number, name in enumerate([*SAID] * 6)}
TEXTS = {node: f'{SAID[name]} {MARKUP}\n"שלום" 😀 {node}' for node, name in TRUTH.items()}


def posts():
    file = io.StringIO()
    csv.writer(file).writerows([("id", "text"), *TEXTS.items()])
    return file.getvalue()


def exported(page):
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export this view").click()
    with saved.value.path().open(newline="", encoding="utf-8") as file:
        return {row["node"]: row for row in csv.DictReader(file)}


def test_posts_are_uploaded_labelled_predicted_and_exported(console, service):
    page = console.open(role=None)
    page.goto(service.client.app.state.sign_in_link.at("127.0.0.1", console.port))
    choose(page, posts())
    expect(page.get_by_label("Classes")).to_be_focused()
    page.keyboard.type("kind, spam\n")
    page.wait_for_url("**/review")
    service.work()

    post, given = page.get_by_role("article", name="Post"), {}
    while len(set(given.values())) < 2:
        expect(post).to_contain_text(MARKUP)
        node = post.inner_text().split()[-1]
        given[node] = TRUTH[node]
        page.keyboard.press("1" if TRUTH[node] == "kind" else "2")
        expect(page.get_by_text(f"{len(given)} label")).to_be_visible()

    page.get_by_role("link", name="Explore").click()
    expect(page.get_by_text("There are no predictions yet")).to_be_visible()
    service.work()
    expect(page.get_by_text("12 of 12 predicted")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="Predicted")).to_have_count(12 - len(given))
    check_page(page)

    rows = exported(page)
    assert {node: row["text"] for node, row in rows.items()} == TEXTS
    assert {node: row["label"] for node, row in rows.items() if row["source"] == "expert"} == given
    [graph] = service.get("/graphs")["items"]
    for node, served in service.predictions(graph["id"]).items():
        row = rows[node]
        assert (row["label"], float(row["confidence"])) == (served["label"], served["confidence"])

    page.get_by_label("Source").select_option(label="Predicted")
    expect(page.get_by_role("heading", name=f"{12 - len(given)} of 12 posts")).to_be_visible()
    assert exported(page).keys() == TEXTS.keys() - given.keys()
