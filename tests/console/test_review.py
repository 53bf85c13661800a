"""Labelling by keyboard, alone and in a team."""

import pytest
from playwright.sync_api import expect

from tests.console.browsing import MARKUP, check_page
from tests.deployment import wait_for
from tests.toy import CLASSES


def shown(page):
    return page.locator(".review-bench section bdi").first


def press(page, key):
    """Returns the id of the post that the key answered."""
    node = shown(page).inner_text()
    page.keyboard.press(key)
    expect(shown(page).and_(page.get_by_text(node, exact=True))).to_have_count(0)
    return node


def labels(service, graph):
    return {each["node"]: each["label"] for each in service.get(f"/graphs/{graph}/labels")["items"]}


def figures(service, graph):
    """Without the upload's labels."""
    return service.get(f"/graphs/{graph}/reviewers")["items"][1:]


@pytest.fixture
def graph(service):
    graph = service.create(size=30, rounds=0)
    service.work()
    return graph


def test_keys_label_skip_note_escalate_and_undo(console, service, graph):
    page, asked = console.open(f"graphs/{graph}/review", "reviewer"), []
    page.on("request", lambda request: asked.append(request.url))
    expect(page.get_by_role("img", name="neighbours")).to_be_visible()
    assert not [url for url in asked if "explanation" in url or "prediction" in url]
    expect(page.get_by_text("model's guess")).to_have_count(0)
    check_page(page)

    first = press(page, "2")
    expect(page.get_by_text("the model had guessed")).to_be_visible()
    skipped = press(page, "s")
    page.keyboard.press("n")
    page.keyboard.type("Is 1 slur quoted?\n")
    escalated = press(page, "e")
    page.keyboard.press("g")
    expect(page.get_by_text("The model's guess")).to_be_visible()
    mistaken = press(page, "1")
    page.keyboard.press("u")
    expect(shown(page)).to_have_text(mistaken)
    press(page, "3")
    wait_for(lambda: labels(service, graph).get(mistaken) == CLASSES[2])

    def votes(node):
        found = service.get(f"/graphs/{graph}/votes", node=node)["items"]
        return [(each["answer"], each["label"], each["note"], each["saw_guess"]) for each in found]

    assert [votes(node) for node in (first, skipped, escalated, mistaken)] == [
        [("label", CLASSES[1], None, False)],
        [("skip", None, None, False)],
        [("escalate", None, "Is 1 slur quoted?", False)],
        [("label", CLASSES[2], None, True)],
    ]


def test_no_answer_is_lost_to_a_dropped_connection_or_a_closed_tab(console, service, graph):
    page = console.open(f"graphs/{graph}/review", "reviewer")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/votes", lose_the_reply)
    answered = [press(page, "1")]
    expect(page.get_by_text("1 answer is saved in this browser")).to_be_visible()
    page.unroute_all(behavior="wait")
    page.route("**/votes", lambda route: route.abort())
    answered += [press(page, "1") for _ in range(4)]
    expect(page.get_by_text("Waiting for the server")).to_be_visible()
    service.upsert(graph, {"id": answered[2], "text": "edited"})
    page.close()

    page = page.context.new_page()
    page.goto(console.url)
    expect(page.get_by_role("alert")).to_contain_text("was edited meanwhile")
    wait_for(lambda: answered[-1] in labels(service, graph))
    events = service.get(f"/graphs/{graph}/label-history")["items"][9:]
    assert [event["node"] for event in events] == answered[:2] + answered[3:]


def test_two_reviewers_never_meet_and_a_closed_window_frees_its_items(console, service, graph):
    pages = [console.open(f"graphs/{graph}/review") for _ in range(2)]
    answered = [press(page, "1") for _ in range(4) for page in pages]
    assert len(set(answered)) == 8
    pages[0].get_by_role("link", name="Team").click()
    expect(pages[0].get_by_role("heading", name="Reviewers")).to_be_visible()
    pages[1].goto(f"{console.url}healthz")
    wait_for(lambda: service.row_counts()["item_leases"] == 0)


def test_blind_votes_that_differ_are_adjudicated(console, service):
    graph = service.create(size=11, rounds=0)
    lead = console.open(f"graphs/{graph}/team", "operator", name="lead")
    with lead.expect_response(lambda reply: reply.request.method == "PATCH"):
        lead.get_by_label("Each post goes to").select_option("2")
    for name, keys in ("day", {"n9": "1", "n10": "2"}), (MARKUP, {"n9": "1", "n10": "3"}):
        page = console.open(f"graphs/{graph}/review", "reviewer", name=name)
        for _ in keys:
            press(page, keys[shown(page).inner_text()])
        expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    assert (labels(service, graph)["n9"], "n10" in labels(service, graph)) == (CLASSES[0], False)

    lead.get_by_role("link", name="Team (1)").click()
    expect(lead.locator(".votes li")).to_contain_text([f"day{CLASSES[1]}", MARKUP + CLASSES[2]])
    check_page(lead)
    lead.keyboard.press("2")
    expect(lead.get_by_text("Nothing is waiting")).to_be_visible()
    assert labels(service, graph)["n10"] == CLASSES[1]
    lead.get_by_role("link", name="Reviewers").click()
    expect(lead.get_by_role("row", name="day")).to_contain_text("50% of 2")
    check_page(lead)


def test_markup_links_and_long_or_right_to_left_posts_stay_text_and_can_be_blurred(
    console, service
):
    text = f"مرحبا 😀 https://example.org/ {MARKUP} " + "x" * 20_000
    classes = [MARKUP, "constructor", *(f"class {number}" for number in range(28))]
    nodes = [
        {"id": f"../{MARKUP}?#", "text": text, "metadata": {MARKUP: {"type": "b", "props": {}}}},
        {"id": "..", "text": MARKUP, "label": MARKUP},
    ]
    edges = [{"source": "..", "target": nodes[0]["id"]}]
    upload = {"name": MARKUP, "classes": classes, "descriptions": {MARKUP: MARKUP}}
    graph = service.call("POST", "/graphs", upload | {"nodes": nodes, "edges": edges})["id"]
    page = console.open(f"graphs/{graph}/review")
    post = page.get_by_role("article").locator("p")
    expect(post).to_contain_text(f"https://example.org/ {MARKUP}")
    expect(post).to_have_css("direction", "rtl")
    page.get_by_role("button", name="Show all").click()
    expect(post).to_have_text(text)
    check_page(page)

    page.keyboard.press("b")
    page.reload()
    expect(page.locator(".post.blurred")).to_have_count(2)
    expect(post).not_to_have_css("filter", "none")
    check_page(page)
    page.keyboard.press("r")
    expect(page.locator(".blurred")).to_have_count(0)

    page.keyboard.press("/")
    page.keyboard.type("ss 27\n")
    wait_for(lambda: labels(service, graph).get(nodes[0]["id"]) == "class 27")


def test_a_held_key_a_double_click_or_an_arrow_answers_no_further_post(console, service, graph):
    page = console.open(f"graphs/{graph}/review", "reviewer")
    page.get_by_role("button", name=CLASSES[0]).focus()
    for key in "Enter", "2":
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)
    page.dispatch_event("body", "keydown", {"code": "Numpad2", "key": "ArrowDown"})
    page.get_by_role("button", name="Escalate").dblclick()
    page.keyboard.press("s")
    wait_for(lambda: [each for each in figures(service, graph) if each["skips"]])
    [own] = figures(service, graph)
    assert (own["labels"], own["escalations"]) == (2, 1)


def test_another_order_keeps_the_focus_and_what_can_be_undone(console, service, graph):
    page = console.open(f"graphs/{graph}/review", "reviewer")
    answered = [press(page, "1") for _ in range(7)]
    order = page.get_by_label("Which posts come first")
    order.focus()
    with page.expect_response(lambda reply: '"class"' in (reply.request.post_data or "")):
        page.keyboard.press("ArrowDown")
    expect(order).to_be_focused()
    page.context.set_offline(True)
    for node in reversed(answered):
        page.keyboard.press("u")
        expect(shown(page)).to_have_text(node)
    press(page, "2")
    page.context.set_offline(False)
    wait_for(lambda: labels(service, graph).get(answered[0]) == CLASSES[1])
    assert not labels(service, graph).keys() & answered[1:]


def test_keys_pause_when_they_come_to_mean_other_classes(console, service, graph):
    page = console.open(f"graphs/{graph}/review", "reviewer")
    node = shown(page).inner_text()
    service.call("POST", f"/graphs/{graph}/classes", {"retire": [CLASSES[0]]})
    expect(page.get_by_role("dialog")).to_contain_text("The classes have changed")
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert press(page, "1") == node
    wait_for(lambda: labels(service, graph).get(node) == CLASSES[1])


def test_another_tab_sends_what_a_proxy_turned_away_and_keeps_nothing_erased(
    console, service, graph
):
    page = console.open(f"graphs/{graph}/review", "reviewer")
    other = page.context.new_page()
    other.goto(console.url)
    expect(other.get_by_role("button", name="Sign out")).to_be_visible()
    page.context.route("**/votes", lambda route: route.fulfill(status=404, body="No backend"))
    page.keyboard.press("n")
    page.keyboard.type("A quotation\n")
    erased, skipped, kept = (press(page, key) for key in "1s1")
    expect(page.get_by_text("3 answers are saved")).to_be_visible()
    service.call("POST", f"/graphs/{graph}/erasures", {"nodes": [erased, skipped]})
    page.close()
    other.context.unroute_all()
    wait_for(lambda: kept in labels(service, graph))
    expect(other.get_by_role("alert")).to_contain_text(["has been removed"])
    stored = other.evaluate("Object.values(localStorage).join()")
    assert ("quotation" in stored, f'"{erased}"' in stored) == (False, False)


def test_unsent_answers_wait_for_their_own_reviewer(console, service, graph):
    page = console.open(f"graphs/{graph}/review", "reviewer", name="day")

    def sign_in(name):
        page.get_by_label("Token").fill(service.token("reviewer", name=name)["Authorization"])
        page.keyboard.press("Enter")

    page.route("**/votes", lambda route: route.abort())
    node = press(page, "1")
    service.call("DELETE", f"/tokens/{service.get('/tokens')['items'][0]['id']}")
    expect(page.get_by_text("when day signs in again")).to_be_visible()
    page.unroute_all()
    sign_in("night")
    expect(shown(page)).to_be_visible()
    expect(page.locator("main")).to_be_focused()
    with page.expect_response(lambda reply: '"count":0' in (reply.request.post_data or "")) as back:
        page.get_by_role("button", name="Sign out").click()
    assert (back.value.status, node in labels(service, graph)) == (200, False)
    expect(page.locator(".notice.warning")).to_have_count(0)
    sign_in("day")
    wait_for(lambda: node in labels(service, graph))
    assert [each["name"] for each in figures(service, graph)] == ["day"]


def test_of_two_operators_the_slower_is_told_and_overwrites_nothing(console, service, graph):
    service.call("POST", f"/graphs/{graph}/votes", {"node": "n20", "answer": "escalate"})
    page = console.open(f"graphs/{graph}/team?part=disputed")
    expect(shown(page)).to_have_text("n20")
    service.label(graph, n20=CLASSES[2])
    page.keyboard.press("1")
    expect(page.get_by_text("Your choice was not stored")).to_be_visible()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert labels(service, graph)["n20"] == CLASSES[2]


def test_skipped_posts_come_back_when_asked_for_and_can_be_skipped_again(console, service):
    page = console.open(f"graphs/{service.create(size=11, rounds=0)}/review")
    for _ in range(2):
        assert {press(page, "s"), press(page, "s")} == {"n9", "n10"}
        page.get_by_role("button", name="Show what I skipped").click()


def test_it_works_below_a_proxys_prefix(console, service, graph):
    page, below = console.open("admin"), f"{console.url}tools/sitgraph/"
    expect(page.get_by_role("heading", name="New token")).to_be_visible()

    def proxy(route):
        if not route.request.url.startswith(below):
            return route.fulfill(status=404)
        return route.fulfill(
            response=route.fetch(url=route.request.url.replace(below, console.url))
        )

    page.route("**/*", proxy)
    page.goto(f"{below}#/graphs/{graph}/review")
    node = press(page, "2")
    expect(page.get_by_text("10 labels")).to_be_visible()
    assert labels(service, graph)[node] == CLASSES[1]
    page.unroute_all(behavior="wait")
