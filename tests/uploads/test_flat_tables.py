"""One table of posts: its columns by role, and the edges that they give."""

import gzip
import json

import pytest

from tests.uploads.forms import dry_run, form, joins, lines, nodes, refusal, upload, without_content

POSTS = """Post ID,Title,Body,Reply To,User,Tags,Score
1,Flood,Water at #Bridge https://x.example/a.,,ana,"rain, flood",5
2,,Is it? @ana,1.0,"Lee, B",['rain'],
3,,See https://x.example/a,99,ana,"[""#Flood""]",
4,,Gone,NA,[deleted],,
5,,Gone,5,[deleted],,
"""
ROLES = {
    "text": "title,body",
    "reply": "Reply To",
    "author": "user",
    "hashtag": ["tags", "body"],
    "url": "body",
    "mention": "body",
}


def test_named_columns_give_edges_and_groups(service):
    graph = upload(service, nodes=POSTS, language="pt_br", **ROLES)
    edges, groups, awaited = joins(service, graph)
    assert edges == {("2", "reply", "1", 1.0)}
    assert awaited == {("reply", "99"): {"3"}}
    assert groups == {
        ("author", "ana"): {"1", "3"},
        ("author", "Lee, B"): {"2"},
        ("hashtag", "rain"): {"1", "2"},
        ("hashtag", "flood"): {"1", "3"},
        ("hashtag", "bridge"): {"1"},
        ("url", "https://x.example/a"): {"1", "3"},
        ("mention", "ana"): {"2"},
    }
    first = nodes(service, graph)["1"]
    assert first["text"] == "Flood\n\nWater at #Bridge https://x.example/a."
    assert (first["metadata"], first["features"]) == ({"score": "5"}, None)
    assert (graph["language"], graph["kinds"][0], graph["counts"]["edges"]) == ("pt-BR", "link", 1)

    report = graph["report"]
    assert report == without_content(dry_run(service, nodes=POSTS, **ROLES))
    assert report["groups"]["author"] == {"groups": 2, "members": 3, "largest": 2}
    counts = [report[name] for name in ("outside_parents", "isolated_nodes", "duplicate_texts")]
    assert counts == [1, 2, 1]
    kept = service.get(f"/graphs/{graph['id']}/report")
    assert kept == report | {"files": [report["files"][0] | {"metadata": []}]}


@pytest.mark.sqlite
def test_columns_that_are_not_named_give_no_edges_but_are_suggested(service):
    graph = upload(service, nodes=POSTS)
    [file] = graph["report"]["files"]
    assert joins(service, graph) == (set(), {}, {})
    assert file["columns"] == {"id": ["post_id"], "text": ["body"]}
    assert file["suggestions"] == {"parent": ["reply_to"], "author": ["user"], "hashtag": ["tags"]}
    assert file["metadata"] == ["title", "reply_to", "user", "tags", "score"]


def test_json_takes_groups_parents_kinds_and_engagements(service):
    body = {
        "name": "g",
        "nodes": [
            {
                "id": "a",
                "text": "",
                "parents": {"Quote": ["b", "z"]},
                "groups": {"engagement": "u"},
            },
            {"id": "b", "text": "", "groups": {"author": ["ana", "ana", "[deleted]"]}},
        ],
        "edges": [{"source": "b", "target": "a", "kind": "Follows", "weight": 0.5}],
        "engagements": [{"user": "u", "node": node} for node in "abb"],
    }
    assert joins(service, service.call("POST", "/graphs", body)) == (
        {("a", "quote", "b", 1.0), ("b", "follows", "a", 0.5)},
        {("engagement", "u"): {"a", "b"}, ("author", "ana"): {"b"}},
        {("quote", "z"): {"a"}},
    )
    body["engagements"].append({"user": "u", "node": "z"})
    assert "engagements[3].node: there is no node" in service.refusal(422, "POST", "/graphs", body)


@pytest.mark.sqlite
def test_other_kinds_and_the_columns_of_other_files_can_be_named(service):
    graph = upload(
        service,
        nodes="key,words,forum,quoted\na,x,f,\nb,y,f,a\n",
        edges="a,b,how,n\na,b,Cites,2\n",
        engagements="who,what\nu,a\nu,b\nu,b\nv,elsewhere\n,a\n",
        labels="key,verdict\nb,Spam\na,\nb,spam \n",
        **{"id": "key", "text": "words", "groups": '{"forum": "forum"}'},
        **{"parents": '{"quote": "quoted"}', "labels_label": "verdict"},
        **{"source": "a", "target": "b", "kind": "how", "weight": "n"},
        **{"engagements_user": "who", "engagements_post": "what"},
    )
    assert joins(service, graph)[:2] == (
        {("a", "cites", "b", 2.0), ("b", "quote", "a", 1.0)},
        {("forum", "f"): {"a", "b"}, ("engagement", "u"): {"a", "b"}},
    )
    assert (graph["report"]["outside_engagements"], graph["report"]["classes"]) == (1, {"Spam": 1})


@pytest.mark.sqlite
def test_a_prolific_author_takes_a_row_for_each_post(service):
    posts = "id,text,by\n" + "".join(f"{n},t,ana\n" for n in range(20_000))
    upload(service, nodes=posts, author="by")
    assert (service.row_counts()["memberships"], service.row_counts()["edges"]) == (20_000, 0)


@pytest.mark.sqlite
def test_exports_may_overlap_and_keep_their_order(service):
    graph = upload(
        service, nodes=["id,text,a,b\n9,x,1,2\n3,y,,\n", "b,a,text,id\n2,1,x,9\n,,z,1\n"]
    )
    assert (list(nodes(service, graph)), graph["report"]["duplicate_rows"]) == (["9", "3", "1"], 1)


@pytest.mark.sqlite
def test_a_column_may_first_turn_up_far_down_a_file_without_a_header(service):
    early = ({"id": n, "text": "t"} for n in range(2500))
    posts = ("p.jsonl", lines(*early, {"id": 2500.0, "text": 7, "label": True, "by": {"id": 4}}))
    graph = upload(service, nodes=posts, author="by.id")
    assert (graph["classes"], joins(service, graph)[1]) == (["true"], {("author", "4"): {"2500"}})
    assert "no column 'by.name'" in refusal(service, nodes=posts, author="by.name")


@pytest.mark.sqlite
def test_records_may_share_a_line_and_a_text_may_hold_any_name(service):
    text = f"#{'x' * 2000} http://x.example/\x01 http://x.example/\ud83d @{'y' * 2000}"
    posts = lines({"id": 1, "text": text}, {"id": 2, "text": text}).replace("\n", "\r")
    graph = upload(service, nodes=("p.jsonl", posts), url="text", hashtag="text", mention="text")
    assert list(joins(service, graph)[1].values()) == [{"1", "2"}] * 4


@pytest.mark.sqlite
def test_a_nodes_own_objects_come_back_from_columns(service):
    node = {
        "id": "a",
        "text": "t",
        "features": {"Age": 3},
        "metadata": {"Thread": {"id": 1}},
        "groups": {"author": ["ana"]},
        "parents": {"reply": "z"},
    }
    cells = (json.dumps(cell).replace('"', '""') for cell in list(node.values())[2:])
    table = ",".join(node) + '\na,t,"' + '","'.join(cells) + '"\n'
    sent = service.call("POST", "/graphs", {"name": "g", "nodes": [node]})
    for file in (("n.jsonl", lines(node)), table):
        graph = upload(service, nodes=file)
        assert nodes(service, graph) == nodes(service, sent)
        assert joins(service, graph) == joins(service, sent)


@pytest.mark.sqlite
def test_only_an_experts_answers_are_labels(service):
    posts = "id,text\na,x\nb,y\nc,z\n"
    header = "node,label,confidence,source,round,model,sit_confidence\n"
    rows = "a,spam,1,expert,,quick,\nb,ham,0.9,pseudo,,quick,\nc,ham,0.6,model,,quick,\n"
    assert upload(service, nodes=posts, labels=header + rows)["report"]["classes"] == {"spam": 1}

    def task(node, *votes):
        results = ([{"from_name": "c", "value": {"choices": [vote]}}] for vote in votes)
        return {"id": 1, "data": {"id": node}, "annotations": [{"result": r} for r in results]}

    tasks = json.dumps([task("a", "spam", "spam", "ham"), task("b", "spam", "ham"), task("c")])
    report = upload(service, nodes=posts, labels=("tasks.json", tasks))["report"]
    assert (report["classes"], report["tied_labels"]) == ({"spam": 1}, 1)


@pytest.mark.sqlite
def test_gephis_label_is_no_class(service):
    edges = "Source;Target;Type\na;b;Directed\n"
    graph = upload(service, nodes="Id;Label;Text\na;Ana;x\nb;Lee;y\n", edges=edges)
    assert (graph["classes"], graph["counts"]["edges"]) == ([], 1)


@pytest.mark.sqlite
def test_a_graph_file_brings_its_edges(service):
    node_link = {
        "directed": True,
        "nodes": [{"id": 1, "text": "x"}, {"id": 2, "text": "y"}],
        "links": [{"source": 2, "target": 1, "weight": 3, "kind": "reply"}],
    }
    graph = upload(service, nodes=("g.json", json.dumps(node_link)))
    assert joins(service, graph)[0] == {("2", "reply", "1", 3.0)}


@pytest.mark.sqlite
def test_a_form_may_be_compressed_as_a_whole(service):
    whole = service.client.build_request("POST", "/graphs", **form(name="g", nodes=POSTS))
    headers = {"Content-Type": whole.headers["content-type"], "Content-Encoding": "gzip"}
    packed = gzip.compress(whole.read())
    assert service.call("POST", "/graphs", content=packed, headers=headers)["counts"]["nodes"] == 5
    detail = service.refusal(400, "POST", "/graphs", content=packed[:-9], headers=headers)
    assert "cut short" in detail


TWO = "id,text,label\na,x,spam\nb,y,\n"


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"nodes": "post_id,tweet_id,text\n1,2,x\n"}, "'post_id', 'tweet_id'. Name one in"),
        ({"nodes": "id,text\n5.52785E+17,x\n"}, "line 2, column id: '5.52785E+17' is an id that"),
        ({"nodes": ("n.jsonl", '{"id": 5.5e17, "text": ""}')}, "may have lost digits"),
        ({"nodes": 'id,text,to\na,x,"5,5E+17"\n', "parent": "to"}, "line 2, column to: '5,5E"),
        ({"nodes": 'id,text,by\na,x,"b\nc"\n', "author": "by"}, "line 2, column by: must not"),
        ({"nodes": TWO, "author": "writer"}, "author: nodes.csv has no column 'writer'"),
        ({"nodes": TWO, "thread": "label"}, "'label' holds the labels"),
        ({"nodes": TWO, "text": "text,label"}, "'label' holds the labels"),
        ({"nodes": TWO, "labels": "id,label\nz,ham\n"}, "line 2, column id: there is no node 'z'"),
        ({"nodes": TWO, "labels": "id,label\na,ham\n"}, "has the label 'spam' already"),
        ({"nodes": TWO, "engagements": "user,post\na,u\n"}, "none of them names a node"),
        ({"nodes": TWO, "edges": "source,target,weight\na,b,-1\n"}, "must be at least 0"),
        ({"nodes": TWO, "edges": "source,target\n", "kind": "how"}, "has no column 'how'"),
        (
            {
                "nodes": TWO,
                "edges": "source,target,kind\n" + "".join(f"a,b,{n}\n" for n in range(16)),
            },
            "line 17, column kind: With '15', the graph is over the limit of 16 kinds",
        ),
        ({"nodes": TWO + "c,z,Spam.\n"}, "'Spam.' and 'spam' could be one class or two"),
        ({"nodes": TWO, "labels": "node,label,sit_confidence\nb,ham,1\n"}, "pseudo-labels"),
        ({"nodes": "id,text,metadata\na,x," + "[" * 600}, "column metadata: it is over the limit"),
        ({"nodes": TWO, "language": "German"}, "language"),
        ({"nodes": TWO, "id": ["id", "text"]}, "`id` more than once"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(service, fields, expected):
    assert expected in refusal(service, **fields)
    assert expected in dry_run(service, **fields)["problems"][0]
