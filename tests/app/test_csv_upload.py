import pytest

NODES = 'id,text,label\n007,"Café, ""NA""\nnext",spam\nr/2,null,ham\n3,,\n'
EDGES = "source,target\n007,r/2\n"
EXPECTED = [("007", 'Café, "NA"\nnext', "spam"), ("r/2", "null", "ham"), ("3", "", None)]


def form(nodes=NODES, edges=EDGES, **fields):
    files = {"nodes": ("posts.csv", nodes), "edges": ("links.csv", edges)}
    return {
        "data": {"name": "g"} | fields,
        "files": {field: file for field, file in files.items() if file[1] is not None},
    }


def stored(service, **options):
    graph = service.call("POST", "/graphs", **form(**options))
    return graph, service.get(f"/graphs/{graph['id']}/nodes")["items"]


@pytest.mark.parametrize(
    "nodes",
    [
        NODES,
        "\ufeff" + NODES,
        NODES.replace("\n", "\r\n"),
        NODES.replace("\n", "\r"),
        NODES.replace("id,text,label", " ID , Text ,LABEL"),
        "Posts, March\n\n" + NODES + "\n,,\n",
        NODES + "ID,Text,Label\n",
        'sep=;\nid;text;label\n007;"Café, ""NA""\nnext";spam\nr/2;null;ham\n3;;\n',
        'label\tid\ttext\t\nspam \t007\t"Café, ""NA""\nnext"\t\nham\tr/2\tnull\t\n\t3\t\t',
    ],
    ids=["clean", "bom", "crlf", "cr", "header", "title", "joined", "semicolons", "tabs"],
)
def test_a_file_as_people_save_it_gives_the_clean_graph(service, nodes):
    graph, items = stored(service, nodes=nodes)
    assert [(item["id"], item["text"], item["label"]) for item in items] == EXPECTED
    assert (graph["classes"], graph["counts"]["edges"]) == (["ham", "spam"], 1)


@pytest.mark.parametrize("edges", [None, "", "source,target\n"])
def test_edges_are_optional(service, edges):
    assert stored(service, edges=edges)[0]["counts"]["edges"] == 0


def test_only_named_columns_become_features(service):
    nodes = "id,text,Age,client,publisher\na,x,3,web,p\nb,y,NA,,q\n"
    _, items = stored(service, nodes=nodes, edges=None, features="age, client")
    assert [item["features"] for item in items] == [{"age": 3, "client": "web"}, None]
    assert [item["metadata"] for item in items] == [{"publisher": "p"}, {"publisher": "q"}]


def test_classes_and_config_are_form_fields(service):
    graph, _ = stored(service, classes='["spam", "ham", "a, b"]', config='{"rounds": 0}')
    assert (graph["classes"], graph["config"]["rounds"]) == (["spam", "ham", "a, b"], 0)


@pytest.mark.parametrize(("classes", "label"), [("EU,US", None), ("EU,NA", "NA")])
def test_the_classes_settle_what_na_means(service, classes, label):
    _, [item] = stored(service, nodes="id,text,label\na,x,NA\n", edges=None, classes=classes)
    assert item["label"] == label


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-01 10:00", "2024-03-01T10:00:00Z"),
        ("1709287200", "2024-03-01T10:00:00Z"),
        ("NA", None),
    ],
)
def test_times_are_read_as_utc(service, cell, moment):
    _, [item] = stored(service, nodes=f"id,text,Created At\na,x,{cell}\n", edges=None)
    assert item["created_at"] == moment


def test_a_form_that_is_cut_short_is_refused(service):
    whole = service.client.build_request("POST", "/graphs", **form())
    cut = {
        "content": whole.read()[:-45],
        "headers": {"Content-Type": whole.headers["content-type"]},
    }
    assert "cut short" in service.refusal(400, "POST", "/graphs", **cut)


def test_a_long_text_is_kept_whole(service):
    _, [item] = stored(service, nodes=f"id,text\na,{'x' * 200_000}\n", edges=None)
    assert len(item["text"]) == 200_000


@pytest.mark.parametrize(
    ("options", "status", "expected"),
    [
        (
            {"nodes": NODES + "007,x,\n"},
            422,
            "posts.csv line 6, column id: duplicate id '007', first used at posts.csv line 2",
        ),
        ({"edges": EDGES + "3,9\n"}, 422, "links.csv line 3, column target: there is no node '9'"),
        ({"edges": 'source,target,weight\n3,007,"0,5"\n'}, 422, "links.csv line 2, column weight"),
        (
            {"classes": "ham,spams"},
            422,
            "line 2, column label: 'spam' is not a class. Did you mean 'spams'?",
        ),
        (
            {"nodes": NODES + "4,x,NA\n"},
            422,
            "line 6, column label: 'NA' could be a class or mean no label",
        ),
        ({"nodes": NODES + '4,"open,\n5,x,\n'}, 400, "posts.csv line 6 is malformed"),
        ({"nodes": NODES + "4,one, two,ham\n"}, 400, "posts.csv line 6 has 4 cells"),
        ({"nodes": NODES + "4,one\ntwo,ham\n"}, 400, "posts.csv line 6 has 2 cells"),
        ({"nodes": NODES.encode("cp1252"), "encoding": "utf-8"}, 400, "posts.csv line 2"),
        ({"nodes": "id,words\n1,x\n"}, 422, "no column text. Its columns are 'id', 'words'"),
        ({"nodes": "id,text,Text\n1,x,y\n"}, 422, "two columns named 'text'"),
        ({"nodes": ""}, 422, "It is empty"),
        ({"nodes": "id,text\n"}, 422, "posts.csv has no rows"),
        ({"nodes": None}, 422, "no file `nodes`"),
        (
            {"nodes": "id,text,n\na,x,1\nb,y,2\nc,z,many\n", "features": "n"},
            422,
            "line 4, column n",
        ),
        ({"nodes": 'id,text,n\na,x,"1,5"\n', "features": "n"}, 422, "'1,5' is not a plain number"),
        ({"nodes": "id;text;n\na;x;15.000\n", "features": "n"}, 422, "decimals or thousands"),
        (
            {"nodes": 'id\ttext\na\t"Hi\nb\tyou"\n'},
            400,
            "line 2 is malformed: a quote there runs on",
        ),
        ({"nodes": "id,text,Labels\na,x,spam\n"}, 422, "a column 'labels' but none named label"),
        ({"edges": "source,target,wieght\n3,007,1\n"}, 422, "none named weight"),
        ({"nodes": NODES + "Total,,\n"}, 422, "line 6 looks like a row of totals"),
        ({"features": "label"}, 422, "other than id, text and label"),
        ({"config": "{rounds: 1}"}, 400, "The field `config` is not valid JSON"),
        ({"clases": "a"}, 422, "Unknown form field 'clases'"),
    ],
)
def test_a_bad_file_names_its_cause_and_line(service, options, status, expected):
    assert expected in service.refusal(status, "POST", "/graphs", **form(**options))


def test_a_form_can_describe_its_classes(service):
    graph, _ = stored(service, descriptions='{"Spam": "Adverts"}')
    assert graph["descriptions"] == {"spam": "Adverts"}
    detail = service.refusal(400, "POST", "/graphs", **form(descriptions="spam: Adverts"))
    assert "`descriptions` is not valid JSON" in detail
