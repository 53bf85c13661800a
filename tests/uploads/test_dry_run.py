import pytest

from tests.uploads.forms import dry_run, refusal, upload

pytestmark = pytest.mark.sqlite


def test_it_lists_the_problems_by_row_and_counts_the_rest(service):
    fields = {
        "nodes": "id,text,label,created_at\na,x,spma,\nb,y,,today\na,z,,\nc,,ham,\n,w,,\n",
        "edges": "source,target,weight\na,z,1\na,c,many\na,c,\n",
        "classes": "ham,spam",
    }
    report = dry_run(service, **fields)
    assert [problem.partition(":")[0] for problem in report["problems"]] == [
        "nodes.csv line 2, column label",
        "nodes.csv line 3, column created_at",
        "nodes.csv line 4, column id",
        "nodes.csv line 6, column id",
        "edges.csv line 2, column target",
        "edges.csv line 3, column weight",
    ]
    assert report["problems"][0] == refusal(service, **fields)
    assert (report["nodes"], report["edges"]) == (2, {"link": 1})
    assert (report["duplicate_ids"], report["empty_texts"]) == (1, 1)
    assert report["classes"] == {"ham": 1, "spam": 0}


def test_it_counts_more_problems_than_it_lists(service):
    given = [{"id": n, "text": "t"} if n % 2 else {"id": n} for n in range(100)]
    report = dry_run(service, {"name": "g", "nodes": given})
    assert (report["nodes"], report["problem_count"], len(report["problems"])) == (50, 50, 20)
    assert report["problems"][1] == "nodes[2].text: Field required."


def test_it_names_the_candidates_in_every_file(service):
    report = dry_run(
        service, nodes="post_id,tweet_id,body,content\n1,2,x,y\n", edges="from,src,to\n1,1,1\n"
    )
    assert [file["candidates"] for file in report["files"]] == [
        {"id": ["post_id", "tweet_id"], "text": ["body", "content"]},
        {"source": ["from", "src"]},
    ]
    assert (report["nodes"], report["problem_count"]) == (0, 1)


def test_it_reports_a_file_that_cannot_be_read(service):
    [problem] = dry_run(service, nodes='id,text\na,"open\n')["problems"]
    assert "line 2 is malformed" in problem


def test_it_shows_the_first_nodes_and_cells_and_an_upload_keeps_neither(service):
    rows = "".join(f"n{n},{'long ' * 300 * n},{'n0' if n else ''},ana,\n" for n in range(9))
    fields = {
        "nodes": f"id,text,reply_to,user,note\n{rows}",
        "labels": "id,label\nn1,SPAM\n",
        "classes": "ham,spam",
        "parent": "reply_to",
        "author": "user",
    }
    report = dry_run(service, **fields)
    assert [node["label"] for node in report["preview"]] == [None, "spam", None, None, None]
    second = report["preview"][1]
    assert (second["parents"], second["groups"]) == ({"reply": ["n0"]}, {"author": ["ana"]})
    assert second["text"] == f"{'long ' * 200}…"
    samples = report["files"][0]["samples"]
    assert (samples["reply_to"], samples["note"]) == (["n0"] * 5, [])

    graph = upload(service, **fields)
    for kept in graph["report"], service.get(f"/graphs/{graph['id']}/report"):
        assert not kept["preview"]
        assert not any(file["samples"] for file in kept["files"])


def test_it_shows_the_cells_while_the_columns_are_unsettled(service):
    [file] = dry_run(service, nodes="nr;words\n1;Hello\n")["files"]
    assert file["samples"] == {"nr": ["1"], "words": ["Hello"]}


def test_a_semicolon_in_one_text_does_not_make_its_row_the_header(service):
    [file] = dry_run(service, nodes="Post\nHello\nGood day\nWell; no\nBye\nAgain\n")["files"]
    assert file["samples"] == {"post": ["Hello", "Good day", "Well; no", "Bye", "Again"]}
