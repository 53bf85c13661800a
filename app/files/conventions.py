"""What Gephi's and Neo4j's columns mean, where that takes a look at the rows or at other files."""

from collections.abc import Sequence

from sitgraph.app.files.neo4j import with_groups_in_ids
from sitgraph.app.files.table import Table, renamed

GEPHI = "gephi"
_DIRECTIONS = {"directed", "undirected", "mixed", "mutual"}
_NOT_A_CLASS = {"label": "display_name"}


def without_gephi_names(table: Table) -> Table:
    """Gephi's `Label` is a display name, and its `Type` a direction."""
    columns = set(table.columns)
    if {"source", "target", "type"} <= columns and _holds_directions(table):
        table = renamed(table, _NOT_A_CLASS | {"type": "direction"})
        table.convention = GEPHI
    elif {"id", "timeset"} <= columns:
        table = renamed(table, _NOT_A_CLASS)
        table.convention = GEPHI
    return table


def together(nodes: Sequence[Table], edges: Table | None) -> tuple[list[Table], Table | None]:
    """An upload's tables of nodes and of edges, each read in the light of the others.

    Gephi's nodes may look like any file of id and label, so its edges give them away. Neo4j's ids
    are unique only within a group, so where there are several, each id starts with its group.
    """
    tables = [*nodes, edges] if edges else nodes
    if len({group for table in tables for group in table.id_groups.values()}) > 1:
        return list(map(with_groups_in_ids, nodes)), edges and with_groups_in_ids(edges)
    if edges and edges.convention == GEPHI:
        return [renamed(table, _NOT_A_CLASS) for table in nodes], edges
    return list(nodes), edges


def _holds_directions(table: Table) -> bool:
    batch = next(table.batches(), None)
    types = {str(cell).casefold() for cell in batch.cells["type"] if cell} if batch else set()
    return bool(types) and types <= _DIRECTIONS
