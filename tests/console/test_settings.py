"""A graph's settings. Webhooks go only to a receiver of the test's own, on loopback."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook as Verifier

from tests.app.test_webhooks import receiver, send  # noqa: F401
from tests.console.browsing import MARKUP, check_page
from tests.console.test_upload import choose


@pytest.fixture
def service(start_service):
    return start_service(webhook_networks="127.0.0.1/32")


@pytest.fixture
def graph(service):
    return service.create(rounds=0)


def deliver(service):
    """This thread's event loop is Playwright's."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(send, service).result()


def press(page, name):
    """The button in the topmost dialog, if there is one."""
    page.get_by_role("button", name=name, exact=True).last.click()


def confirm(page, told, name):
    expect(page.get_by_role("dialog").last).to_contain_text(told)
    press(page, name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_classes_change_only_after_their_preview(console, service, graph):
    path, page = f"/graphs/{graph}", console.open(f"graphs/{graph}/settings", "operator")
    page.get_by_label("New classes").fill("constructor, __proto__")
    press(page, "Add")
    confirm(page, "No label or prediction changes.", "Add the classes")

    press(page, "Edit benign")
    page.get_by_role("dialog").get_by_label("Name").fill(MARKUP)
    page.get_by_label("Description").fill("ليس كراهية")
    press(page, "Continue")
    expect(page.get_by_text("3 labels will be renamed.")).to_be_visible()
    assert "benign" in service.get(path)["classes"]
    check_page(page)
    press(page, "Go back")
    expect(page.get_by_label("Description")).to_have_value("ليس كراهية")
    press(page, "Continue")
    confirm(page, f"benign becomes {MARKUP}", "Change the class")

    press(page, "Merge hate symbol")
    page.get_by_label("Merge into").select_option("__proto__")
    press(page, "Continue")
    confirm(page, "3 labels will be moved", "Merge the class")
    press(page, "Retire hate speech")
    confirm(page, "3 labelled posts will be sent back", "Retire the class")
    expect(page.get_by_role("row")).to_have_count(4)
    expect(page.locator("main :focus")).to_have_count(1)
    check_page(page)
    assert [
        (item["name"], item["description"], item["labels"])
        for item in service.get(f"{path}/classes")["items"]
    ] == [(MARKUP, "ليس كراهية", 3), ("constructor", None, 0), ("__proto__", None, 3)]
    expect(page.get_by_role("link", name="Webhooks")).to_have_count(0)


def test_a_question_is_added_used_and_deleted(console, service, graph):
    page = console.open(f"graphs/{graph}/settings?section=questions")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Classes").fill("true, false")
    press(page, "Add the question")
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    check_page(page)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_role("button", name="Edit false")).to_be_visible()
    page.get_by_role("link", name="Questions").click()
    press(page, "Delete")
    confirm(page, MARKUP, "Delete")
    expect(page.get_by_role("row")).to_have_count(2)
    assert service.get(f"/graphs/{graph}")["questions"] == ["default"]


def test_posts_are_added_and_exported(console, service, graph):
    page = console.open(f"graphs/{graph}/settings?section=add")
    for known, outcome in enumerate(["2 posts added", "0 changed and 2 already there"]):
        choose(page, f"text,label\n{MARKUP},benign\nMore,\n")
        expect(page.get_by_text("2 posts · 0 links · 1 label")).to_be_visible()
        expect(page.get_by_text("2 posts with the same id already")).to_have_count(known)
        press(page, "Add")
        expect(page.get_by_text(outcome)).to_be_visible()
    check_page(page)

    page.get_by_role("link", name="Export").click()
    with page.expect_download() as labels:
        press(page, "Download labels")
    assert labels.value.suggested_filename == "toy labels.csv"
    assert len(list(csv.DictReader(labels.value.path().read_text().splitlines()))) == 10
    with page.expect_download() as whole:
        press(page, "Download graph")
    assert whole.value.path().read_text().count("<node ") == 92
    check_page(page)


def test_other_posts_with_the_same_ids_replace_none_without_a_tick(console, service, graph):
    page = console.open(f"graphs/{graph}/settings?section=add")
    choose(page, "id,text\nn0,Quite another post\nnew,More\n")
    tick = page.get_by_label("Replace 1 text.")
    expect(tick).not_to_be_checked()
    press(page, "Add")
    expect(tick).to_be_focused()
    assert service.get(f"/graphs/{graph}")["counts"]["nodes"] == 90
    check_page(page)
    tick.check()
    press(page, "Add")
    expect(page.get_by_text("1 post added, 1 changed")).to_be_visible()
    expect(page.locator("main :focus")).to_have_count(1)


def test_an_erasure_and_retention_say_how_much_goes_before_it_does(console, service, graph):
    service.upsert(
        graph,
        {"id": "a", "text": "", "groups": {"author": MARKUP}},
        {"id": "b", "text": "", "metadata": {"forum": "x"}},
        {"id": "c", "text": "", "created_at": "2001-01-01T00:00:00Z"},
        {"id": "d", "text": "", "created_at": "2003-01-01T00:00:00Z"},
    )
    path, page = f"/graphs/{graph}", console.open(f"graphs/{graph}/settings?section=erasure")
    for way, fields, posts in [
        ("nodes", {"Post ids": "n1\n\n n2 \nabsent"}, "2 posts"),
        ("people", {"People": MARKUP}, "1 post"),
        ("metadata", {"Column": "forum", "Value": "x"}, "1 post"),
        ("before", {"Date": "2002-01-01"}, "1 post"),
    ]:
        page.get_by_role("combobox", name="Erase").select_option(way)
        for label, value in fields.items():
            page.get_by_label(label, exact=True).fill(value)
        press(page, "See what would be erased")
        confirm(page, f"This erases {posts}.", "Erase for good")
        expect(page.get_by_text(f"Erased {posts}.")).to_be_visible()
    assert service.get(path)["counts"]["nodes"] == 89

    page.get_by_label("Days to keep").fill("30")
    press(page, "Set retention")
    expect(page.get_by_role("button", name="Go back")).to_be_focused()
    check_page(page)
    confirm(page, "erases 1 of 89 posts", "Erase older posts")
    assert service.get(path)["retention_days"] == 30
    press(page, "Keep posts for ever")
    expect(page.get_by_text("kept until you erase them")).to_be_visible()


def test_a_graph_is_renamed_and_deleted_by_its_name(console, service, graph):
    page = console.open(f"graphs/{graph}/settings?section=general")
    page.get_by_label("Name of the graph").fill(MARKUP)
    press(page, "Rename")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    press(page, "Delete the graph")
    page.keyboard.type("toy\n")
    expect(page.get_by_role("alert")).to_contain_text("not the graph's name")
    check_page(page)
    page.get_by_label("Type its name").fill(MARKUP)
    press(page, "Delete for good")
    expect(page.get_by_text("your first graph")).to_be_visible()
    assert not service.get("/graphs")["items"]


def test_a_webhook_shows_its_secret_once_and_then_its_deliveries(console, service, graph, receiver):  # noqa: F811
    page = console.open(f"graphs/{graph}/settings?section=webhooks")
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_label("hate speech").fill("57")
    press(page, "Add the webhook")
    secret = page.get_by_label("Secret").input_value()
    press(page, "Done")
    expect(page.get_by_text("crosses 57% for hate speech")).to_be_visible()
    expect(page.locator("main :focus")).to_contain_text("Add a webhook")
    assert secret not in page.content()

    service.label(graph, n31="hate speech")
    deliver(service)
    [(_, headers, body)] = receiver.received
    assert Verifier(secret).verify(body, headers)["data"]["threshold"] == 0.57
    receiver.status = 500
    service.label(graph, n31="benign")
    deliver(service)
    press(page, "Deliveries")
    expect(page.get_by_role("row").nth(1)).to_contain_text("To be tried again")
    expect(page.get_by_role("row").nth(2)).to_contain_text("n31 reached 57% for hate speech")
    check_page(page)
    press(page, "Delete")
    confirm(page, receiver.url, "Delete")
    expect(page.get_by_text("No webhooks yet")).to_be_visible()
