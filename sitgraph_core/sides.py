"""Which adjacencies a graph is seen through: all kinds together, and each kind by itself."""

from dataclasses import replace

import torch

from sitgraph_core.adjacency import Adjacency
from sitgraph_core.graph import Edges, Graph, Groups
from sitgraph_core.progress import Progress

Sides = dict[str, Adjacency]
_MAX_KINDS = 16


def adjacencies(graph: Graph, progress: Progress) -> tuple[Sides, Sides]:
    """All kinds together, and each by itself if there are several, by their views' prefixes."""

    def directions(prefix: str, edges: Edges, groups: Groups) -> Sides:
        progress.advance("fitting")
        if graph.directed and edges:
            sides = {"incoming_": edges, "outgoing_": replace(edges, ends=edges.ends.flip(0))}
        else:
            sides = {"": edges.both_ways()}
        return {
            prefix + side: Adjacency.of(heard, groups, graph.num_nodes)
            for side, heard in sides.items()
        }

    edges, groups = _evened(graph.useful_edges()), graph.useful_groups()
    joint = directions("", edges, groups) if edges or groups else {}
    # Weights may be noise, so the labels get to choose between heeding and ignoring them.
    if edges and edges.weights.min() < edges.weights.max():
        joint |= directions("unweighted_", replace(edges, weights=torch.ones(len(edges))), groups)

    by_kind: Sides = {}
    kinds, sizes = torch.cat([edges.kinds, groups.kinds]).unique(return_counts=True)
    commonest = kinds[sizes.argsort(descending=True, stable=True)[:_MAX_KINDS]].tolist()
    for kind in sorted(commonest, key=graph.kinds.__getitem__) if len(kinds) > 1 else ():
        own = edges[edges.kinds == kind], groups[groups.kinds == kind]
        by_kind |= directions(f"{graph.kinds[kind]}:", *own)
    return joint, by_kind


def _evened(edges: Edges) -> Edges:
    """Each kind has its own unit of weight, so only the ratios within a kind should matter."""
    kinds = edges.kinds
    largest = torch.zeros_like(kinds.bincount(), dtype=torch.double)
    weights = edges.weights / largest.scatter_reduce(0, kinds, edges.weights, "amax")[kinds]
    return replace(
        edges, weights=(weights / (kinds.bincount(weights) / kinds.bincount())[kinds]).float()
    )
