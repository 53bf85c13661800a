"""The rows of a DataFrame, of a NetworkX graph and of a mapping of labels."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from sitgraph_client.errors import InvalidInput
from sitgraph_client.values import is_a, plain

Record = Mapping[str, Any]


def of_frame(frame: Any, index_name: str | None) -> Iterator[Record]:
    """A named index is a column. One without a name is left out, unless it gets `index_name`."""
    names = [name if name is not None else index_name for name in frame.index.names]
    levels = {
        name: frame.index.get_level_values(level)
        for level, name in enumerate(names)
        if name is not None and name not in frame.columns
    }
    columns = [str(name) for name in (*levels, *frame.columns)]
    _refuse_repeats(columns, "The DataFrame has two columns named")
    # A column at a time: a row would be cast to one type, and long ids rounded as floats.
    for row in zip(*levels.values(), *(cells for _, cells in frame.items()), strict=True):
        yield dict(zip(columns, row, strict=True))


def of_nodes(graph: Any, *, bare_ones: bool) -> Iterator[Record]:
    """A bare node has no attributes, as when only an edge has named it."""
    _refuse_repeats([str(node) for node in graph], "Two of the graph's nodes would have the id")
    for node, attributes in graph.nodes(data=True):
        if attributes or bare_ones:
            yield _beside({"id": str(node)}, attributes)


def of_edges(graph: Any, *, both_ways: bool) -> Iterator[Record]:
    """A multigraph's keys are the column `key`."""
    edges = graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True)
    for source, target, *key, attributes in edges:
        ends = [(source, target)]
        if both_ways and not graph.is_directed() and source != target:
            ends.append((target, source))
        for start, end in ends:
            own = {"source": str(start), "target": str(end)}
            yield _beside(own | ({"key": key[0]} if key else {}), attributes)


def is_by_node(labels: object) -> bool:
    return isinstance(labels, Mapping) or is_a(labels, "pandas", "Series")


def of_labels(by_node: Any) -> Iterator[Record]:
    """None and NaN are no label."""
    index = by_node.index if is_a(by_node, "pandas", "Series") else None
    if index is not None and index.name is None and index.inferred_type != "string":
        raise InvalidInput(
            "The labels' index may be row numbers. Make it the ids, as with frame.set_index('id')."
        )
    for node, label in by_node.items():
        if (name := plain(label)) is not None:
            # Whole numbers become floats in a column that has gaps.
            is_whole = isinstance(name, float) and name.is_integer()
            yield {"node": node, "label": int(name) if is_whole else name}


def _beside(own: dict[str, Any], attributes: Mapping[Any, Any]) -> Record:
    """An attribute named like one of `own` is kept under another name."""
    return own | {
        f"attribute.{name}" if str(name).strip().lower() in own else name: value
        for name, value in attributes.items()
    }


def _refuse_repeats(names: list[str], problem: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InvalidInput(f"{problem} {name!r}. Rename one.")
