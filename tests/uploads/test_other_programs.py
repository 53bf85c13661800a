"""The files of Gephi, NetworkX, Neo4j and Label Studio, from the form to the stored graph."""

import json

import networkx as nx
import pytest

from tests.files.reading import workbook
from tests.uploads.forms import dry_run, joins, nodes, refusal, upload

pytestmark = pytest.mark.sqlite

NAMED = "Id,Label,text\n" + "".join(f"{number},Name {number},hi\n" for number in range(6))
GEPHI_EDGES = "Source,Target,Type\n0,1,Directed\n"


def labels(service, graph):
    return {key: node["label"] for key, node in nodes(service, graph).items() if node["label"]}


def test_a_label_for_each_row_is_ambiguous_until_the_user_says(service):
    assert "column label: nearly every row has its own" in refusal(service, nodes=NAMED)
    assert dry_run(service, nodes=NAMED)["files"][0]["candidates"] == {"label": ["label"]}
    assert len(labels(service, upload(service, nodes=NAMED, label="Label"))) == 6
    for said in ({"label": "[]"}, {"edges": GEPHI_EDGES}):
        assert not labels(service, upload(service, nodes=NAMED, **said))


@pytest.mark.parametrize("edges", [None, GEPHI_EDGES])
def test_the_label_of_gephi_may_be_the_text(service, edges):
    graph = upload(service, nodes=NAMED, edges=edges, text="Label")
    assert (nodes(service, graph)["3"]["text"], labels(service, graph)) == ("Name 3", {})


def test_classes_in_a_file_like_gephis_are_not_dropped(service):
    network = nx.empty_graph(4)
    nx.set_node_attributes(network, "hi", "text")
    nx.set_node_attributes(network, {0: "spam", 1: "ham"}, "label")
    table = "id,text,label\n0,hi,spam\n1,hi,ham\n2,hi,\n3,hi,\n"
    gexf = "\n".join(nx.generate_gexf(network))
    for files in ({"nodes": table, "edges": GEPHI_EDGES}, {"nodes": gexf}):
        assert "these look like classes" in refusal(service, **files)
        graph = upload(service, **files, label="label")
        assert labels(service, graph) == {"0": "spam", "1": "ham"}


def test_only_a_spreadsheet_ends_in_a_row_of_totals(service):
    network = nx.Graph()
    network.add_node("Total", text="")
    assert "Total" in nodes(service, upload(service, nodes="".join(nx.generate_graphml(network))))
    sheet = workbook(posts=[["id", "text", "likes"], ["a", "hi", 2], ["Total", None, 2]])
    assert "row of totals" in refusal(service, nodes=sheet)


def test_the_edges_of_adjacency_json_are_not_passed_over(service):
    saved = json.dumps(nx.adjacency_data(nx.path_graph(2)))
    assert "node_link_data" in refusal(service, nodes=saved, text="[]")


def test_columns_of_edges_that_look_like_kinds_and_weights_are_suggested(service):
    report = dry_run(service, nodes="id,text\na,x\n", edges="source,target,type,value\na,a,re,2\n")
    assert report["files"][1]["suggestions"] == {"kind": ["type"], "weight": ["value"]}


@pytest.mark.parametrize("inline_bytes", [2**20, 0])
def test_a_neo4j_header_serves_the_files_that_follow_it(start_service, inline_bytes):
    service = start_service(inline_upload_bytes=inline_bytes)
    graph = upload(
        service,
        nodes=[":ID(Post);text\n", "1;a, b\n", "2;2\n", ":ID(User),text\n1,Ana\n"],
        edges=[
            ":START_ID(User),:END_ID(Post),:TYPE\n",
            "1,1,wrote\n",
            ":START_ID(Post),:END_ID(Post)\n2,1\n",
        ],
        labels="id,label\n2,spam\n",
    )
    service.step()
    texts = {key: node["text"] for key, node in nodes(service, graph).items()}
    assert texts == {"Post:1": "a, b", "Post:2": "2", "User:1": "Ana"}
    edges = {("User:1", "wrote", "Post:1", 1), ("Post:2", "link", "Post:1", 1)}
    assert (joins(service, graph)[0], labels(service, graph)) == (edges, {"Post:2": "spam"})
    assert "is only a header" in refusal(service, nodes=":ID,text\n")


def test_label_studios_own_numbers_in_its_csv_are_not_taken_for_ids(service):
    export = "annotation_id,annotator,created_at,id,label,lead_time,post_id,updated_at\n"
    export += "1,1,,1,spam,2.5,2,\n2,2,,1,ham,2.5,2,\n3,3,,1,spam,2.5,2,\n"
    graph = upload(service, nodes="id,text\n1,a\n2,b\n", labels=export)
    assert labels(service, graph) == {"2": "spam"}


@pytest.mark.parametrize("written", ["Wed Jan 07 12:06:08 +0100 2015", "2015-01-07 11:06:08 UTC"])
def test_the_times_of_twitter_and_bigquery(service, written):
    graph = upload(service, nodes=f"id,text,created_at\na,x,{written}\n")
    assert nodes(service, graph)["a"]["created_at"] == "2015-01-07T11:06:08Z"


def test_only_in_a_spreadsheet_can_a_word_mean_no_kind(service):
    network = nx.DiGraph([("a", "b", {"kind": "none"})])
    graph = upload(service, nodes="".join(nx.generate_graphml(network)), text="[]")
    assert joins(service, graph)[0] == {("a", "none", "b", 1)}
    graph = upload(service, nodes="id,text\na,x\nb,y\n", edges="source,target,kind\na,b,NA\n")
    assert joins(service, graph)[0] == {("a", "link", "b", 1)}
