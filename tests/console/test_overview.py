"""The overview: from no figures to an assured threshold, and steering the rounds."""

import re
from functools import partial

import numpy as np
from playwright.sync_api import expect
from sqlalchemy import update

from sitgraph.app.tables import Job, Question
from tests.app.test_audits import waiting
from tests.console.browsing import MARKUP, check_page
from tests.toy import toy_upload, true_label

NAMES = {"benign": MARKUP, "hate speech": "__proto__", "hate symbol": "رمز كراهية 😀" * 8}


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def press(scope, name):
    scope.get_by_role("button", name=name).press("Enter")


def confirm(page, name):
    press(page, name)
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def create_with_markup(service, **options):
    upload = toy_upload(**options) | {"classes": list(NAMES.values())}
    for node in upload["nodes"]:
        node["text"] += f" {MARKUP}"
        node |= {"label": NAMES[node["label"]]} if "label" in node else {}
    return service.call("POST", "/graphs", upload)["id"]


def answer(service, graph, nodes):
    service.label(graph, **{node: NAMES[true_label(node)] for node in nodes})


def test_an_audit_leads_from_no_figure_to_an_assured_threshold(console, service, monkeypatch):
    monkeypatch.setattr(np.random, "default_rng", partial(np.random.default_rng, 0))
    graph = create_with_markup(service, size=300, labelled=15, rounds=0)
    page = console.open(f"graphs/{graph}/overview", "operator")
    expect(page.get_by_text("Wait for the first predictions")).to_be_visible()
    service.work()
    headline = card(page, "How good is it?")
    press(headline, "Start an audit")
    page.get_by_label("Posts to draw").fill("2")
    check_page(page)
    press(page.get_by_role("dialog"), "Start an audit")
    expect(page.get_by_role("link", name="Go to Review")).to_be_visible()
    expect(headline).to_contain_text("0 of 2 answered")
    expect(headline).to_be_focused()

    answer(service, graph, waiting(service, graph))
    confirm(page, "Extend the audit")
    expect(headline).to_contain_text("2 of 102 answered")
    expect(headline).to_contain_text("too early")
    answer(service, graph, waiting(service, graph))
    service.work()
    accuracy = service.get(f"/graphs/{graph}/error-rates")["accuracy"]
    expect(headline).to_contain_text("going by 102 audit answers")
    expect(headline).to_contain_text(f"within {int(100 * accuracy['low'])}–")
    matrix = page.get_by_role("group", name="Confusion matrix")
    expect(matrix.get_by_role("rowheader")).to_have_text(list(NAMES.values()))
    expect(card(page, "Classes")).not_to_contain_text("not measured")
    check_page(page)

    page.get_by_role("link", name="Pick a threshold").click()
    page.get_by_label("Precision needed").select_option("0.7")
    found = service.get(f"/graphs/{graph}/thresholds", **{"class": MARKUP, "precision": 0.7})
    assured = card(page, "Assured threshold")
    expect(assured).to_contain_text(f"{found['covered']} unlabelled posts")
    slider = page.get_by_role("slider")
    expect(slider).to_have_attribute("aria-valuetext", re.compile(f"^{found['covered']} of"))
    slider.press("Home")
    expect(slider).to_have_attribute("aria-valuetext", re.compile(r"^\d of"))
    check_page(page)
    assured.get_by_role("link", name="See these posts").click()
    expect(page.get_by_role("heading", name=f"{found['covered']} of 300 posts")).to_be_visible()
    page.go_back()

    confirm(page, "Close the audit")
    service.work()
    expect(headline).to_contain_text("when last measured")
    expect(assured).not_to_contain_text("It applies")
    confirm(page, "Use the audited model")
    expect(assured).to_contain_text("It applies")
    expect(page.locator("main")).not_to_contain_text("/graphs/")


def test_an_operator_steers_rounds_and_a_viewer_only_watches(console, service):
    graph = create_with_markup(service, size=45, labelled=3, rounds=1, promote="always")
    service.work()
    service.label(graph, **{f"n{node}": NAMES[true_label(f"n{node % 2}")] for node in range(3, 15)})
    service.work()
    page = console.open(f"graphs/{graph}/overview?view=rounds", "operator")
    activity = card(page, "What is it doing?")
    expect(activity).to_contain_text("Round 2 makes")

    press(page, "Start a round")
    expect(activity).to_contain_text("Round 3 is waiting")
    lease = service.claim()
    with service.database.write() as session:
        progress = update(Job).values(phase="tuning", progress=0.4, seconds_left=30)
        session.execute(progress.filter_by(key=lease.job.key))
        session.execute(update(Question).values(drift={"nodes": 50, "unlike": 0.6, "warning": "!"}))
    expect(activity).to_contain_text("tuning, 40%, 30 s left")
    expect(page.get_by_text("60% of the newest 50")).to_be_visible()
    press(page, "Cancel round 3")
    expect(card(page, "Rounds")).to_contain_text("Cancelled")
    expect(activity).to_be_focused()

    first, second, _ = (each["id"] for each in service.rounds(graph))
    moved = service.get(f"/graphs/{graph}/comparison", before=first, after=second)
    changes = card(page, "What changed?")
    expect(changes).to_contain_text(f"{moved['changed']} of 30 unlabelled posts")
    changes.locator("summary").first.click()
    example = moved["moves"][0]["examples"][0]
    expect(changes.get_by_text(example["excerpt"], exact=True)).to_be_visible()
    check_page(page)

    for button, served in (
        ("Roll back to round 1", "Round 1"),
        ("Use the quick model", "The quick model"),
        ("Promote round 1", "Round 1"),
        ("Release the pin", "Round 2"),
    ):
        confirm(page, button)
        expect(activity).to_contain_text(f"{served} makes")
    assert not service.get(f"/graphs/{graph}")["pinned"]

    viewer = console.open(f"graphs/{graph}/overview?view=rounds", "viewer")
    expect(card(viewer, "Rounds")).to_contain_text("In use")
    expect(viewer.locator("main").get_by_role("button")).to_have_count(0)
    service.call("POST", f"/graphs/{graph}/classes", {"merge": {"__proto__": MARKUP}})
    expect(viewer.get_by_text("One of the two has no predictions now")).to_be_visible()


def test_a_link_question_has_rounds_to_promote_and_no_audit(console, service):
    options = {"task": "link", "drawn_pairs": 16, "pool_size": 32, "promote": "manual"}
    graph = service.create(size=30, rounds=1, **options)
    service.work()
    page = console.open(f"graphs/{graph}/overview", "operator")
    expect(page.get_by_text("No model in use")).to_be_visible()
    confirm(page, "Promote round 1")
    expect(card(page, "What is it doing?")).to_contain_text("Round 1 makes")
    expect(card(page, "How good is it?")).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("POST")
    check_page(page)
