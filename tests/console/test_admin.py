"""Tokens and the audit log."""

from playwright.sync_api import expect

from tests.console.browsing import MARKUP, check_page


def test_a_token_is_made_copied_without_the_clipboard_api_and_revoked(console, service):
    graph, _ = service.create(rounds=0), service.create(rounds=0)
    page = console.open("admin")
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined})")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_role("combobox", name="Graphs").select_option("some")
    page.get_by_role("button", name="Create token").click()
    expect(page.get_by_role("alert")).to_contain_text("Tick at least one graph")
    page.get_by_label("toy").first.check()
    page.get_by_role("button", name="Create token").click()
    expect(page.get_by_label("Secret")).to_be_focused()
    check_page(page)
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Done").click()
    page.get_by_label("Name").press("Control+v")
    headers = {"Authorization": f"Bearer {page.get_by_label('Name').input_value()}"}
    me = service.call("GET", "/me", headers=headers)
    assert (me["name"], me["role"], me["graphs"]) == (MARKUP, "reviewer", [graph])
    assert me["expires_at"]

    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text("Revoked")
    expect(page.get_by_role("row", name=MARKUP)).to_be_focused()
    service.refusal(401, "GET", "/me", headers=headers)


def test_the_log_reads_newest_first_and_can_be_filtered(console, service):
    gone, graph = service.create(rounds=0), service.create(rounds=0)
    service.call("DELETE", f"/graphs/{gone}")
    labels = [{"node": f"n{n}", "label": "benign"} for n in range(20, 25)]
    reviewer = service.token("reviewer", name=MARKUP)
    service.call("POST", f"/graphs/{graph}/labels", {"labels": labels}, headers=reviewer)
    page = console.open("admin?section=log")
    deeds = page.locator("tbody td:nth-child(3)")
    expect(deeds).to_have_text(
        ["Gave labels", "Created a token", "Deleted a graph", *["Uploaded a graph"] * 2]
    )
    expect(page.get_by_text("n22 → benign and 2 more")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_text("n24 → benign")).to_be_visible()
    check_page(page)

    page.get_by_role("combobox", name="Graph").select_option(gone)
    expect(deeds).to_have_text(["Deleted a graph", "Uploaded a graph"])
    page.get_by_label("Who").fill(MARKUP)
    expect(page.get_by_text("No change matches")).to_be_visible()
    page.get_by_role("combobox", name="Graph").select_option("")
    expect(deeds).to_have_text(["Gave labels"])
    page.get_by_label("Since").fill("2999-01-01")
    page.get_by_role("link", name="Clear the filters").click()
    expect(deeds).to_have_count(5)
    expect(page.get_by_label("Since")).to_have_value("")
