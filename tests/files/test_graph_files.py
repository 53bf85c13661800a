import io
import json

import networkx as nx
import pytest

from tests.files.reading import opened, read, refusal, rows_of

NODES = [{"id": "007", "text": "a <b> & é", "score": 2**62}, {"id": "b", "flagged": True}]
EDGES = [{"source": "b", "target": "007", "weight": 0.5, "kind": "reply"}]


def saved(write, graph_type=nx.DiGraph):
    graph, file = graph_type(), io.BytesIO()
    graph.add_nodes_from((row["id"], {k: row[k] for k in row if k != "id"}) for row in NODES)
    graph.add_edge("b", "007", weight=0.5, kind="reply")
    write(graph, file)
    return file.getvalue()


def node_link(key):
    return lambda graph, file: file.write(json.dumps(nx.node_link_data(graph, edges=key)).encode())


@pytest.mark.parametrize(
    "write", [nx.write_graphml, nx.write_gexf, node_link("edges"), node_link("links")]
)
def test_what_networkx_writes_is_read(write):
    contents = opened(saved(write))
    nodes, edges = rows_of(contents.rows), rows_of(contents.edges)
    assert [{k: row[k] for k in row if k != "display_name"} for row in nodes] == NODES
    assert (edges, contents.directed) == (EDGES, True)
    assert opened(saved(write, nx.Graph)).directed is False


def test_graphml_has_defaults_prefixes_and_nested_graphs():
    contents = opened(
        '<?xml version="1.0" encoding="ISO-8859-1"?><g:graphml xmlns:g="urn:g">'
        '<g:key id="l" for="node" attr.name="Label"><g:default>café</g:default></g:key>'
        '<g:key id="i" for="node" attr.name="id"/><g:key id="m" attr.name="metadata"/><g:graph>'
        '<g:edge source="a" target="b"/><g:node id="a"><g:data key="i">7</g:data><g:graph>'
        '<g:node id="b"><g:data key="l">spam</g:data><g:data key="m">{"A": 1}</g:data></g:node>'
        "</g:graph></g:node></g:graph></g:graphml>".encode("latin-1")
    )
    assert rows_of(contents.rows) == [
        {"id": "b", "label": "spam", "metadata": {"A": 1}},
        {"id": "a", "label": "café", "property.id": "7"},
    ]
    assert rows_of(contents.edges) == [{"source": "a", "target": "b"}]


def test_the_label_of_gexf_is_a_name_and_its_attribute_a_class():
    assert read(
        '<gexf xmlns="http://gexf.net/1.3"><graph><attributes class="node">'
        '<attribute id="0" title="label" type="string"><default>ham</default></attribute>'
        '<attribute id="1" title="tags" type="liststring"/></attributes><nodes>'
        '<node id="a" label="Ana"><attvalues><attvalue for="1" value="[x, y]"/></attvalues></node>'
        "</nodes></graph></gexf>"
    ) == [{"id": "a", "label": "ham", "tags": ["x", "y"], "display_name": "Ana"}]


def test_a_tuple_of_networkx_is_an_id():
    contents = opened(json.dumps(nx.node_link_data(nx.grid_2d_graph(1, 2))))
    assert rows_of(contents.rows) == [{"id": "[0, 0]"}, {"id": "[0, 1]"}]
    assert rows_of(contents.edges) == [{"source": "[0, 0]", "target": "[0, 1]"}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml>&a;</graphml>', "422 f has a DOCTYPE"),
        ('<?xml version="1.0"?><!DOCTYPE g><gexf/>'.encode("utf-16"), "422 f has a DOCTYPE"),
        ('<?xml version="1.0"?><rss/>', "422 f is XML, but not GraphML or GEXF"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "422 f line 1 is a hyperedge"),
        (
            '<graphml><key id="n" attr.type="int"/>\n'
            '<node id="a"><data key="n">many</data></node></graphml>',
            "422 f line 2, column n: 'many' is not of its declared type",
        ),
    ],
)
def test_bad_xml_names_its_cause(content, expected):
    assert expected in refusal(content)
