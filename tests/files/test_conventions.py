import json

from sitgraph.app.files.conventions import together
from sitgraph.app.files.records import RUN_RECORDS
from tests.files.reading import opened, read, rows_of


def read_together(nodes, edges):
    [node_table], [edge_table] = together([opened(nodes).rows], [opened(edges).rows])
    return rows_of(node_table), rows_of(edge_table)


def test_the_label_of_gephi_is_never_a_class():
    nodes, edges = read_together("Id;Label\na;Ana\n", "Source;Target;Type;Kind\na;a;Directed;re\n")
    assert nodes == [{"id": "a", "display_name": "Ana"}]
    assert edges == [{"source": "a", "target": "a", "direction": "Directed", "kind": "re"}]
    assert read("Id,Label,timeset\na,Ana,\n") == nodes


def test_an_ordinary_type_and_label_stay():
    nodes, edges = read_together("Id,Label\na,spam\n", "Source,Target,Type\na,a,reply\n")
    assert (nodes[0]["label"], edges[0]["type"]) == ("spam", "reply")
    assert read("id,dc:type,user:id\na,b,c\n") == [{"id": "a", "dc:type": "b", "user:id": "c"}]


def test_neo4j_headers_become_plain_names():
    nodes, edges = read_together(
        "postId:ID(Post){label:Post},text,id:int,tags:string[],x:IGNORE,:LABEL\n7,hi,1,a;b,x,Post\n",
        ":START_ID(Post),:END_ID(Post),:TYPE,weight:float\n7,7,REPLY,2\n",
    )
    assert nodes == [
        {"id": "7", "text": "hi", "property.id": "1", "tags": ["a", "b"], "node_type": "Post"}
    ]
    assert edges == [{"source": "7", "target": "7", "kind": "REPLY", "weight": "2"}]


def test_ids_of_different_neo4j_groups_never_meet():
    nodes, edges = read_together(":ID(Post)\n7\n", ":START_ID(User),:END_ID(Post)\n7,7\n")
    assert (nodes, edges) == ([{"id": "Post:7"}], [{"source": "User:7", "target": "Post:7"}])


def test_one_apoc_file_gives_nodes_and_edges():
    contents = opened(
        "_id,_labels,text,weight,_start,_end,_type,weight,\n0,:Post,hi,70,,,,\n,,,,0,0,REPLY,2\n"
    )
    assert rows_of(contents.rows) == [
        {"id": "0", "node_type": ":Post", "text": "hi", "weight": "70"}
    ]
    assert rows_of(contents.edges) == [
        {"source": "0", "target": "0", "kind": "REPLY", "weight": "2"}
    ]


def vote(choice, control="verdict", **flags):
    return {"result": [{"from_name": control, "value": {"choices": [choice]}}], **flags}


def label_studio(*tasks):
    export = [
        {"id": 900 + number, "data": {"id": f"p{number}"}, "annotations": annotations}
        for number, annotations in enumerate(tasks)
    ]
    return read(json.dumps(export))


def test_label_studio_annotations_are_votes():
    assert label_studio(
        [vote("spam"), vote("ham"), vote("spam")],
        [vote("spam"), vote("spam"), vote("ham", ground_truth=True)],
        [vote("spam", was_cancelled=True)],
        [vote("spam"), vote("ham"), vote("ham", was_cancelled=True)],
    ) == [
        {"id": "p0", "label": "spam"},
        {"id": "p1", "label": "ham"},
        {"id": "p2"},
        {"id": "p3", "tied_labels": ["ham", "spam"]},
    ]


def test_each_set_of_choices_is_a_column_of_its_own():
    assert label_studio([vote("spam")], [vote("sport", "topic")]) == [
        {"id": "p0", "verdict": "spam"},
        {"id": "p1", "topic": "sport"},
    ]


def test_json_min_gives_a_row_for_each_task():
    def row(task, label):
        return {"id": task, "post": f"p{task}", "label": label, "annotator": 1, "annotation_id": 1}

    # The votes on one task lie on both sides of the end of a batch.
    export = [row(task, "ham") for task in range(RUN_RECORDS)]
    export += [row(RUN_RECORDS - 1, "spam")] * 2 + [row(-1, "spam"), row(-1, "ham")]
    rows = read(json.dumps(export))
    assert len(rows) == RUN_RECORDS + 1
    assert rows[-2:] == [
        {"post": f"p{RUN_RECORDS - 1}", "label": "spam"},
        {"post": "p-1", "tied_labels": ["ham", "spam"]},
    ]
