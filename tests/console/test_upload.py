"""From the home page and a file to the first label."""

import random
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from sitgraph.app.errors import Invalid
from sitgraph.app.uploads.creating import Creation
from tests.console.browsing import MARKUP, check_page
from tests.uploads.forms import joins, nodes

POSTS = "id,text,reply_to,user\n" + "".join(
    f"p{n},{MARKUP} post {n},{'p0' if n else ''},u{n % 2}\n" for n in range(6)
)
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of files) dataTransfer.items.add(new File([content], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def choose(page, content, name="posts.csv", button="Choose a file", encoding="utf-8"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).press("Enter")
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode(encoding)}
    chooser.value.set_files(file)


def column(page, title):
    return page.get_by_role("combobox", name=title, exact=True)


def start(page):
    page.get_by_role("button", name="Start labelling").click()


def only_graph(page, service):
    page.wait_for_url("**/review")
    [graph] = service.get("/graphs")["items"]
    return graph


def test_five_actions_lead_from_the_link_to_the_first_label(console, service):
    page = console.open(role=None)
    page.goto(service.client.app.state.sign_in_link.at("127.0.0.1", console.port))
    expect(page.get_by_text("your first graph")).to_be_visible()
    check_page(page)
    choose(page, POSTS, f"{MARKUP}.csv".replace("/", ""))
    expect(page.get_by_text("6 posts · 5 links · 0 labels")).to_be_visible()
    expect(column(page, "Replies to")).to_have_value("reply_to")
    expect(page.get_by_text("Suggested: please check.")).to_have_count(2)
    expect(page.get_by_text(f"{MARKUP} post 4")).to_be_visible()
    page.keyboard.type(f"__proto__, {MARKUP}")
    check_page(page)
    page.keyboard.press("Enter")

    graph = only_graph(page, service)
    assert (graph["classes"], graph["language"]) == (["__proto__", MARKUP], "en")
    assert joins(service, graph)[1]["author", "u1"] == {"p1", "p3", "p5"}
    service.work()
    expect(page.get_by_text(f"{MARKUP} post").first).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_text("1 label ·")).to_be_visible()
    [label] = service.get(f"/graphs/{graph['id']}/labels")["items"]
    assert label["label"] == MARKUP


def test_a_spreadsheet_without_ids_or_usual_names_is_read(console, service):
    page = console.open(role="operator")
    rows = (
        "Datum;User;Beitrag\n3.1.;jürgen;Schöne Grüße an alle\n4.1.;ana;Billige Uhren, nur heute\n"
    )
    choose(page, rows, encoding="cp1252")
    expect(page.get_by_text("No column of ids was found.")).to_be_visible()
    expect(column(page, "Text")).to_have_value("beitrag")
    column(page, "Author").select_option("")
    page.get_by_label("Classes").fill("harmlos")
    start(page)
    expect(page.get_by_role("alert")).to_contain_text("at least two classes")
    page.get_by_label("Classes").fill('harmlos, "Werbung, Betrug"')
    page.get_by_text("Describe them").click()
    page.get_by_label("harmlos").fill("Alles andere")
    page.get_by_label("Language").select_option(label="German")
    start(page)

    graph = only_graph(page, service)
    assert graph["classes"] == ["harmlos", "Werbung, Betrug"]
    assert (graph["descriptions"], graph["language"]) == ({"harmlos": "Alles andere"}, "de")
    first, _ = nodes(service, graph).values()
    assert (first["text"], first["metadata"]["user"]) == ("Schöne Grüße an alle", "jürgen")


def test_the_first_post_is_not_taken_for_a_header(console):
    page = console.open()
    choose(page, "Buy cheap pills\nHello there\n")
    expect(page.get_by_role("alert")).to_contain_text("give the file a header")
    expect(page.get_by_role("button", name="Start labelling")).to_be_disabled()
    choose(page, "id,text\n1,a\n1,b\n", button="Add a file")
    expect(page.get_by_role("alert")).to_contain_text("Give each post its own id")


def test_what_is_ambiguous_or_wrong_is_settled_before_anything_is_stored(console, service):
    page = console.open()
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()
    files = [
        ("export.csv", "post_id,tweet_id,body,content\na,1,One,x\nb,2,Two,y\nc,3,Three,z\n"),
        ("edges.csv", "source,target\na,nobody\n"),
        ("engagements.csv", "user,post\nana,a\nana,b\n"),
        ("labels.csv", "id,label\na,spam\nb,ham\nc,NA\n"),
    ]
    page.evaluate(DROP, files)
    expect(page.get_by_text("Please choose: body or content?")).to_be_visible()
    expect(page.get_by_role("button", name="Start labelling")).to_be_disabled()
    expect(page.get_by_role("alert")).not_to_contain_text("form field")
    check_page(page)
    column(page, "Post id").select_option("post_id")
    column(page, "Text").select_option("body")
    column(page, "Text, column 2").select_option("content")
    expect(page.get_by_role("alert")).to_contain_text("edges.csv line 2")
    choose(page, "source,target\na,b\n", "edges.csv", "Add a file")
    expect(page.get_by_role("alert")).to_contain_text("1 problem")
    expect(page.get_by_label("Classes")).to_have_value("ham, spam")
    page.get_by_role("button", name="These are the classes").click()
    start(page)

    graph = only_graph(page, service)
    stored = [(node["text"], node["label"]) for node in nodes(service, graph).values()]
    assert stored == [("One\n\nx", "spam"), ("Two\n\ny", "ham"), ("Three\n\nz", None)]
    edges, groups, _ = joins(service, graph)
    assert (edges, groups) == ({("a", "link", "b", 1)}, {("engagement", "ana"): {"a", "b"}})


def test_a_lost_reply_makes_one_graph_however_it_is_retried(console, service):
    page = console.open()
    choose(page, POSTS)
    page.get_by_label("Classes").fill("ham, spam")
    page.evaluate("""() => {
        const real = fetch;
        window.fetch = async (url, options) => {
            const reply = await real(url, options);
            if (url !== "graphs" || options.method !== "POST") return reply;
            window.fetch = real;
            throw TypeError("lost");
        };
    }""")
    start(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_label("Name of the graph").fill("other")
    start(page)
    expect(page.get_by_role("alert")).to_contain_text("An earlier attempt did arrive")
    page.get_by_label("Name of the graph").fill("posts")
    start(page)
    assert only_graph(page, service)["classes"] == ["ham", "spam"]


class TestLargeFiles:
    @pytest.fixture
    def service(self, start_service):
        return start_service(inline_upload_bytes=0)

    def test_a_load_that_fails_loses_nothing_that_was_typed(self, console, service, monkeypatch):
        page = console.open()
        choose(page, POSTS)
        page.get_by_label("Classes").fill("ham, spam")
        start(page)
        expect(page.get_by_text("Review opens as soon as they are in.")).to_be_visible()
        check_page(page)
        with monkeypatch.context() as patch:
            patch.setattr(Creation, "steps", Mock(side_effect=Invalid("It was too much.")))
            service.step()
        expect(page.get_by_role("alert")).to_contain_text("It was too much.")
        page.get_by_role("button", name="Go back to the files").click()
        expect(page.get_by_label("Classes")).to_have_value("ham, spam")
        start(page)
        expect(page.get_by_text("Review opens as soon as they are in.")).to_be_visible()
        service.step()
        assert only_graph(page, service)["counts"]["nodes"] == 6


def test_only_those_who_may_upload_are_offered_to(console, service):
    page = console.open(role="reviewer")
    expect(page.get_by_text("no graphs for you yet")).to_be_visible()
    graph = service.create(rounds=0)
    service.call("PATCH", f"/graphs/{graph}", {"name": MARKUP})
    page = console.open(role="operator", graphs=[graph])
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    expect(page.get_by_role("button", name="Choose a file")).to_have_count(0)
    check_page(page)


def test_prefilled_classes_are_read_back_as_they_were(console):
    draw = random.Random(0)

    def name():
        return "".join(draw.choices('ab ,"،:😀', k=draw.randint(1, 6))).strip()

    lists = [list(filter(None, dict.fromkeys(name() for _ in range(4)))) for _ in range(300)]
    script = """async lists => {
        const main = document.querySelector("script[type=module]").src;
        const {namesIn, spelt} = await import(new URL("upload/class-fields.js", main));
        return lists.map(names => namesIn(spelt(names)));
    }"""
    assert console.open().evaluate(script, lists) == lists
