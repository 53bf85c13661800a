"""Holding a graph to its published counts."""

from sitgraph.app.datasets.faults import FileFault
from sitgraph.app.datasets.graph import Graph
from sitgraph.app.datasets.source import Expected


def check(graph: Graph, expected: Expected) -> None:
    def compare(what: str, found: int, published: int) -> None:
        if found != published:
            raise FileFault([graph.graph_file], f"it has {found:,} {what}, not {published:,}")

    compare("nodes", len(graph.ids), expected.nodes)
    compare("distinct ids", len(set(graph.ids)), expected.nodes)
    compare("classes", len(set(graph.labels)), expected.classes)
    compare("links", len(graph.links), expected.links)
    if ((graph.links < 0) | (graph.links >= len(graph.ids))).any():
        raise FileFault([graph.graph_file], "it has a link to a node that does not exist")
    if expected.pairs is not None:
        compare("linked pairs", len(graph.pairs), expected.pairs)
    if (without_text := graph.texts.count("")) > expected.max_without_text:
        raise FileFault(
            [graph.text_file],
            f"it has no text for {without_text:,} of the {len(graph.ids):,} nodes, such as "
            f"node {graph.ids[graph.texts.index('')]}",
        )
