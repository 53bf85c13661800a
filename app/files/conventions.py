"""What Gephi's and Neo4j's columns mean, where that takes a look at the rows or at other files."""

from collections.abc import Sequence

from sitgraph.app.files.neo4j import with_groups_in_ids
from sitgraph.app.files.table import Table, renamed

GEPHI = "gephi"
_DIRECTIONS = {"directed", "undirected", "mixed", "mutual"}
DISPLAY_NAME = "display_name"


def without_gephi_names(table: Table) -> Table:
    """Gephi's `Label` is a display name, and its `Type` a direction."""
    columns = set(table.columns)
    if {"source", "target", "type"} <= columns and _holds_directions(table):
        return _of_gephi(renamed(table, {"type": "direction"}))
    return _of_gephi(table) if {"id", "timeset"} <= columns else table


def together(nodes: Sequence[Table], edges: Sequence[Table]) -> tuple[list[Table], list[Table]]:
    """An upload's tables of nodes and of edges, each read in the light of the others.

    Gephi's nodes may look like any file of id and label, so its edges give them away. Neo4j's ids
    are unique only within a group, so where there are several, each id starts with its group.
    """
    if id_prefixes([*nodes, *edges]):
        return list(map(with_groups_in_ids, nodes)), list(map(with_groups_in_ids, edges))
    if any(table.convention == GEPHI for table in edges):
        return list(map(_of_gephi, nodes)), list(edges)
    return list(nodes), list(edges)


def id_prefixes(tables: Sequence[Table]) -> list[str]:
    """What `together` puts before the ids of these tables."""
    groups = {group for table in tables for group in table.id_groups.values()}
    return [f"{group}:" for group in sorted(groups)] if len(groups) > 1 else []


def _of_gephi(table: Table) -> Table:
    # Beside a column of display names, `label` is something else.
    table = renamed(table, {} if DISPLAY_NAME in table.columns else {"label": DISPLAY_NAME})
    table.convention = GEPHI
    return table


def _holds_directions(table: Table) -> bool:
    batch = next(table.batches(), None)
    types = {str(cell).casefold() for cell in batch.cells["type"] if cell} if batch else set()
    return bool(types) and types <= _DIRECTIONS
