"""The page's own guards, and the ways in and out."""

import re

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import Error, expect

from sitgraph.app.console.page import Page
from tests.console.browsing import check_page


def link_of(console):
    return console.service.client.app.state.sign_in_link.at("127.0.0.1", console.port)


def test_the_printed_link_works_once_and_signing_out_revokes_its_token(console, service):
    first, second = console.open(role=None), console.open(role=None)
    first.goto(link_of(console))
    expect(first.get_by_role("link", name="Admin")).to_be_visible()
    assert "code" not in first.url
    second.goto(link_of(console))
    expect(second.get_by_text("The link has been used")).to_be_visible()
    check_page(second)

    with first.expect_response("**/tokens/*"):
        first.get_by_role("button", name="Sign out").click()
    [token] = service.get("/tokens")["items"]
    assert token["expires_at"]
    assert token["revoked_at"]
    assert service.get("/audit-log")["items"][0]["action"] == "sign_in"


@pytest.mark.parametrize(
    ("client", "headers", "code"),
    [
        ("192.0.2.7", {}, None),
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.7"}, None),
        ("127.0.0.1", {"Host": "sitgraph.example.org"}, None),
        ("127.0.0.1", {}, "wrong"),
    ],
)
def test_the_link_is_refused_from_afar_and_is_not_spent_by_that(service, client, headers, code):
    api = service.client.app
    right = api.state.sign_in_link.at("0.0.0.0", 80).rpartition("=")[2]

    def status(client, code, headers):
        caller = TestClient(api, "http://127.0.0.1", client=(client, 1), headers=headers)
        return caller.post("/sign-in", headers={"Authorization": f"Bearer {code}"}).status_code

    assert status(client, code or right, headers) == 401
    assert status("127.0.0.1", right, {}) == 201


def test_a_token_signs_in_until_it_is_revoked(console, service):
    graph = service.create(rounds=0)
    created = service.call("POST", "/tokens", {"name": "day shift", "role": "viewer"})
    page = console.open(f"graphs/{graph}", role=None)
    for typed in "wrong", "“wrong”":
        page.get_by_label("Token").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("Token").fill(f" {created['secret']} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="toy")).to_be_visible()
    service.call("DELETE", f"/tokens/{created['id']}")
    expect(page.get_by_text("The token has been revoked")).to_be_visible()


@pytest.mark.parametrize(
    ("role", "tabs"),
    [
        ("viewer", "Graphs Overview Explore"),
        ("reviewer", "Graphs Review Overview Explore Team"),
        ("operator", "Graphs Review Overview Explore Team Settings"),
        ("admin", "Graphs Admin Review Overview Explore Team Settings"),
    ],
)
def test_each_role_is_offered_what_it_may_do(console, service, role, tabs):
    page = console.open(f"graphs/{service.create(rounds=0)}/settings", role)
    links = page.locator("nav[aria-label=Console] a, nav[aria-label=Graph] a")
    expect(links).to_have_text(tabs.split())
    expect(page.get_by_text("no such page")).to_have_count(int("Settings" not in tabs))


def test_the_browser_itself_refuses_markup_from_a_string(console):
    page = console.open()
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    console.faults.clear()


def test_the_reference_needs_no_other_host(console):
    page = console.open(role=None)
    page.goto(f"{console.url}docs")
    expect(page.get_by_text("/graphs/{graph}/queue").first).to_be_visible()


def test_a_file_that_changes_gets_another_address(service, tmp_path):
    def page(content):
        (tmp_path / "main.js").write_text(content)
        return Page(tmp_path)

    assert page("1").base == page("1").base != page("2").base
    reply = service.client.get("/")
    assert reply.headers["cache-control"] == "no-cache"
    [main] = re.findall(r'src="\.(.*main.js)"', reply.text)
    assert "immutable" in service.client.get(main).headers["cache-control"]
    assert "Reload" in service.refusal(404, "GET", f"/console/{page('1').version}/main.js")
