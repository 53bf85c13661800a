import pytest

from tests.uploads.forms import dry_run, refusal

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
