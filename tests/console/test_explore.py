"""Finding posts, reading why the model thinks as it does, and correcting it."""

import csv
import json
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.console.browsing import MARKUP, TABLET, check_page
from tests.toy import toy_upload

ODD_ID = f"{MARKUP} a/b?c=#d&e%"


def create(service, labelled=9, **config):
    body = toy_upload(labelled=labelled, rounds=0, **config)
    for number, node in enumerate(body["nodes"]):
        node["metadata"] = {MARKUP: "Чёт" if number % 2 == 0 else MARKUP}
    body["nodes"].append({"id": ODD_ID, "text": f"ЛОЖЬ 100% {MARKUP}\nשלום {'long' * 500}"})
    body["edges"].append({"source": ODD_ID, "target": "n1"})
    return service.call("POST", "/graphs", body)["id"]


def explore(console, graph, role="admin", **query):
    page = console.open(f"graphs/{graph}/explore?{urlencode(query)}", role)
    return page, page.get_by_role("region", name="Open post")


def rows(page, name="Posts"):
    return page.get_by_role("region", name=name).locator("li a")


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def exported(page, format):
    page.get_by_label("File format").select_option(format)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export this view").click()
    with saved.value.path().open(newline="") as file:
        records = csv.DictReader(file) if format == "csv" else map(json.loads, file)
        return [record["node"] for record in records]


def test_filters_live_in_the_address_and_the_export_has_their_rows(console, service):
    graph = create(service)
    service.work()
    page, _ = explore(console, graph, "viewer", label="benign", min_confidence=0.35)
    expect(page.get_by_label("Confidence from")).to_have_value("35")
    page.get_by_label("Source").select_option("model")
    page.get_by_label("Order").select_option("least_confident")
    enter(page, "Has the value", "чёт")
    served = service.predictions(graph, label="benign", min_confidence=0.35, source="model")
    even = [node for node in served if node != ODD_ID and int(node[1:]) % 2 == 0]
    expected = sorted(even, key=lambda node: served[node]["confidence"])
    assert len(expected) > 3
    expect(rows(page)).to_have_text(expected)
    expect(page.get_by_role("heading", name=f"{len(expected)} of 91 posts")).to_be_visible()
    assert exported(page, "csv") == exported(page, "jsonl") == expected
    check_page(page)

    enter(page, "Search", "nothing says this")
    expect(page.get_by_text("No post matches")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    page.reload()
    expect(rows(page)).to_have_text(expected)
    page.get_by_role("button", name="Clear filters").click()
    expect(rows(page)).to_have_count(25)
    page.get_by_role("button", name="Next").click()
    expect(rows(page)).to_have_text(
        list(service.predictions(graph, order="least_confident"))[25:50]
    )


def test_a_post_is_opened_corrected_and_closed_by_keyboard(console, service):
    graph = create(service)
    service.work()
    page, panel = explore(console, graph, "reviewer", search="ложь 100%")
    expect(rows(page)).to_have_text([ODD_ID])
    rows(page).press("Enter")
    expect(panel.get_by_role("heading", name=ODD_ID)).to_be_focused()
    expect(panel.get_by_text("From the text alone it would")).to_be_visible()
    expect(panel.get_by_text("An operator can turn it on")).to_be_visible()

    panel.get_by_label("Give a label").select_option("hate symbol")
    panel.get_by_role("button", name="Save label").press("Enter")
    expect(panel.get_by_text("some reviewer labelled it hate symbol")).to_be_visible()
    expect(page.get_by_role("region", name="Posts")).to_contain_text("Labelled by a person")
    check_page(page)
    panel.get_by_role("button", name="Withdraw label").press("Enter")
    expect(panel.get_by_text("some reviewer withdrew the label")).to_be_visible()
    expect(page.locator(":focus")).to_contain_text("The label is withdrawn")
    assert service.predictions(graph)[ODD_ID]["source"] == "model"

    page.set_viewport_size(TABLET)
    panel.get_by_role("link", name="Close").press("Enter")
    expect(rows(page)).to_be_focused()


def test_it_works_before_there_are_predictions(console, service):
    graph = create(service, labelled=1)
    page, panel = explore(console, graph, "viewer", node="n0", search=ODD_ID)
    expect(page.get_by_text("There are no predictions yet")).to_be_visible()
    expect(panel.get_by_text("once the model has scored this post")).to_be_visible()
    expect(panel.get_by_role("button")).to_have_count(0)
    assert exported(page, "csv") == [ODD_ID]
    check_page(page)
    page.goto(f"{console.url}#/graphs/{graph}/explore?node=gone&metadata=mangled")
    expect(panel.get_by_text("There is no such post")).to_be_visible()
    page.get_by_role("button", name="Clear filters").click()
    expect(page.get_by_role("heading", name="91 posts")).to_be_visible()
    page.goto(f"{console.url}#/graphs/{graph}/explore?label=renamed")
    expect(page.get_by_text("There is no such class")).to_be_visible()


def test_suspect_labels_are_kept_or_changed_for_everyone(console, service):
    graph = create(service, labelled=45)
    service.label(graph, n3="hate symbol", n4="benign")
    service.work()
    page, _ = explore(console, graph, "reviewer", show="suspects")
    for node, choice in ("n3", "Keep hate symbol"), ("n4", "Change to hate speech"):
        link = page.get_by_role("link", name=node, exact=True)
        row = page.get_by_role("listitem").filter(has=link)
        row.get_by_role("button", name=choice).click()
        expect(row).to_have_count(0)
        expect(page.locator(":focus")).to_contain_text(node)
    check_page(page)
    service.work()
    left = {item["node"] for item in service.get(f"/graphs/{graph}/suspect-labels")["items"]}
    assert not left & {"n3", "n4"}
    served = service.predictions(graph)
    assert (served["n3"]["label"], served["n4"]["label"]) == ("hate symbol", "hate speech")


def test_a_label_that_is_only_a_vote_says_so(console, service):
    graph = create(service)
    service.call("PATCH", f"/graphs/{graph}", {"votes": 2})
    _, panel = explore(console, graph, "reviewer", node="n20")
    panel.get_by_label("Give a label").select_option("benign")
    panel.get_by_role("button", name="Vote", exact=True).click()
    expect(panel.get_by_text("Your vote for benign is counted")).to_be_visible()
    expect(panel.get_by_text("some reviewer")).to_be_visible()
    panel.get_by_role("button", name="Take back my vote").click()
    expect(panel.get_by_text("some reviewer")).to_have_count(0)


def test_an_operator_asks_for_likely_links_and_judges_one(console, service):
    graph = create(service)
    service.call("POST", f"/graphs/{graph}/questions", {"name": "links"})
    page, panel = explore(console, graph, "operator", node="n5")
    panel.get_by_role("button", name="Find likely links").click()
    expect(panel.get_by_text("learning what a link looks like")).to_be_visible()

    def judged():
        pairs = service.get(f"/graphs/{graph}/pairs", question="links 2", drawn=False)["items"]
        return [(pair["label"], "n5" in (pair["source"], pair["target"])) for pair in pairs]

    with service.working():
        panel.get_by_role("button", name="Not linked").first.click()
        expect(panel.get_by_text("is not linked to this post")).to_be_visible()
        assert judged() == [("unlinked", True)]
        panel.get_by_role("button", name="Undo").click()
        expect(panel.get_by_text("Your answer is taken back")).to_be_visible()
        assert judged() == []

        page.goto(f"{console.url}#/graphs/{graph}/explore?question=links+2&search=n5&label=benign")
        expect(rows(page)).to_have_text(["n5"])
        rows(page).click()
        expect(panel.get_by_role("button", name="Not linked")).to_have_count(5)
        check_page(page)
