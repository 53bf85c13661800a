"""Files sent to a graph that is already stored."""

import pytest

from tests.uploads.forms import dry_run, form, joins, nodes, upload, without_content

FIRST = "id,text,label,to,score\na,x,spam,,1\nb,y,ham,c,2\n"
MORE = {
    "nodes": "id,text,label,to,by\nb,y,,,lee\nc,z,Spam,a,lee\n",
    "edges": "source,target,weight\na,c,2\n",
    "engagements": "user,post\nu,a\nu,c\nu,elsewhere\n",
    "parent": "to",
    "author": "by",
}


@pytest.mark.parametrize("status", [200, 202])
def test_files_add_to_a_graph_and_may_name_its_nodes(start_service, status):
    graph = upload(start_service(), nodes=FIRST, parent="to", config='{"rounds": 0}')
    service = start_service(**({"inline_upload_bytes": 0} if status == 202 else {}))
    path = f"/graphs/{graph['id']}"
    report = dry_run(service, path=f"{path}/nodes", **MORE)
    assert (report["edges"], report["problems"]) == ({"link": 1, "reply": 1}, [])

    reply = service.client.post(f"{path}/nodes", **form(**MORE))
    assert (reply.status_code, reply.json()["added"]) == (status, int(status == 200))
    service.work()
    assert service.get(path)["error"] is None
    assert service.get(f"{path}/report") == without_content(report)
    stored = nodes(service, graph)
    assert [node["label"] for node in stored.values()] == ["spam", "ham", "spam"]
    assert stored["b"]["metadata"] == {"score": "2"}
    assert joins(service, graph) == (
        {("b", "reply", "c", 1.0), ("c", "reply", "a", 1.0), ("a", "link", "c", 2.0)},
        {("author", "lee"): {"b", "c"}, ("engagement", "u"): {"a", "c"}},
        {},
    )
    assert service.predictions(graph["id"]).keys() == stored.keys()


def test_a_dry_run_counts_the_texts_that_would_be_replaced(service):
    graph = upload(service, nodes="id,text\na,x\nb,y\nc,z\n")
    path, more = f"/graphs/{graph['id']}/nodes", "id,text\na,x\nb,other\nc,\nd,new\n"
    report = dry_run(service, path=path, nodes=more)
    assert (report["known_nodes"], report["replaced_texts"]) == (3, 1)
    assert service.call("POST", path, **form(nodes=more))["edited"] == 1


@pytest.mark.sqlite
def test_a_file_of_labels_is_enough_and_changes_only_what_differs(service):
    graph = upload(service, nodes="id,text\na,x\nb,y\nc,z\n")
    path, labels = f"/graphs/{graph['id']}/nodes", "id,label\na,one\nb,two\nc,three\n"
    assert service.call("POST", path, **form(labels=labels))["round"]
    assert service.call("POST", path, **form(labels=labels))["round"] is None
    assert [node["label"] for node in nodes(service, graph).values()] == ["one", "two", "three"]
    assert service.row_counts()["label_events"] == 3


@pytest.mark.sqlite
def test_labels_for_the_audit_do_not_hide_the_round_that_others_start(service):
    path = f"/graphs/{service.create(rounds=1)}"
    service.work()
    service.call("POST", f"{path}/audit", {"size": 10})
    audited = service.get(f"{path}/audit/items")["items"][0]["node"]
    files = {"nodes": "id,text,label\nnew,x,benign\n", "labels": f"id,label\n{audited},benign\n"}
    assert service.call("POST", f"{path}/nodes", **form(**files))["round"]


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"nodes": "id,text,label\nc,z,\nd,z,junk\n"},
            "line 3, column label: 'junk' is not a class",
        ),
        ({"edges": "source,target\na,z\n"}, "line 2, column target: there is no node 'z'"),
        ({"nodes": "id,text\na,x\nc,z\nd,z\ne,z\n"}, "SITGRAPH_MAX_NODES"),
        ({"nodes": FIRST, "classes": "a,b"}, "Unknown form field 'classes'"),
    ],
)
def test_a_bad_file_adds_nothing(start_service, fields, expected):
    service = start_service(max_nodes=4)
    path = f"/graphs/{upload(service, nodes=FIRST)['id']}/nodes"
    assert expected in service.refusal(422, "POST", path, **form(**fields))
    assert expected in dry_run(service, path=path, **fields)["problems"][0]


@pytest.mark.sqlite
def test_the_audit_log_gets_counts_alone(service):
    path = f"/graphs/{upload(service, nodes=FIRST)['id']}/nodes"
    body = {"nodes": [{"id": "private", "text": "words"}]}
    assert dry_run(service, body, path)["nodes"] == 1
    assert service.call("POST", path, body)["added"] == 1
    [entry] = service.get("/audit-log", action="upsert_nodes")["items"]
    assert entry["details"] == {"nodes": 1, "edges": 0, "engagements": 0}


@pytest.mark.sqlite
def test_a_deleted_account_joins_nobody_in_json_either(service):
    graph = upload(service, nodes="id,text\na,x\n")
    engagements = [{"user": user, "node": "a"} for user in ("[deleted]", "ana")]
    node = {"id": "b", "text": "y", "groups": {"author": "[deleted]"}}
    service.upsert(graph["id"], node, engagements=engagements)
    assert joins(service, graph)[1] == {("engagement", "ana"): {"a"}}


@pytest.mark.parametrize("inline_bytes", [0, 2**20])
def test_later_files_are_read_as_the_upload_was(start_service, inline_bytes):
    service, header = start_service(inline_upload_bytes=inline_bytes), "key,words,by,to,verdict\n"
    roles = {"id": "key", "text": "words", "author": "by", "parent": "to", "label": "verdict"}
    graph = service.call(
        "POST", "/graphs", **form(name="g", nodes=header + "a,x,ana,,p\n", **roles)
    )
    for rows in (header + "b,y,ana,a,q\n", "id,text,label\nc,z,p\n"):
        service.work()
        service.call("POST", f"/graphs/{graph['id']}/nodes", **form(nodes=rows))
    service.work()
    stored = service.get(f"/graphs/{graph['id']}/nodes")["items"][1:]
    assert [(node["text"], node["label"], node["groups"]) for node in stored] == [
        ("y", "q", {"author": ["ana"]}),
        ("z", "p", {}),
    ]
    assert service.get(f"/graphs/{graph['id']}")["counts"]["edges"] == 1
