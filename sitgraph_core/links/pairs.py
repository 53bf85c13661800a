"""Naming pairs of nodes by one number, and drawing them from a graph. No torch here."""

import numpy as np

CLASSES = ["unlinked", "linked"]
UNLINKED, LINKED = range(2)
BASE = 2**32
_ATTEMPTS = 16


def pair_codes(pairs: np.ndarray | list[tuple[int, int]]) -> np.ndarray:
    """The same in either order, and above every node's number. pairs: [count, 2]."""
    ends = np.asarray(pairs, np.int64).reshape(-1, 2)
    return ends.max(axis=1) * BASE + ends.min(axis=1)


def pair_ends(codes: np.ndarray | list[int]) -> np.ndarray:
    """[count, 2], the lower number first."""
    return np.stack(np.divmod(np.asarray(codes, np.int64), BASE)[::-1], axis=1)


def edge_codes(edges: np.ndarray) -> np.ndarray:
    """Each edge once, without loops. edges: [count, 2]."""
    return np.unique(pair_codes(edges[edges[:, 0] != edges[:, 1]]))


def draw_non_edges(
    edges: np.ndarray, num_nodes: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Codes that are not among `edges`, in a random order. A nearly complete graph has fewer."""
    found = np.zeros(0, np.int64)
    for _ in range(_ATTEMPTS):
        drawn = edge_codes(rng.integers(num_nodes, size=(2 * count + 16, 2)))
        found = np.union1d(found, drawn[~np.isin(drawn, edges)])
        if len(found) >= count:
            break
    return rng.permutation(found)[:count]


def draw_examples(
    edges: np.ndarray, num_nodes: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The codes of each class: up to `count` non-edges, and as many of `edges`."""
    unlinked = draw_non_edges(edges, num_nodes, min(count, len(edges)), rng)
    return unlinked, rng.choice(edges, len(unlinked), replace=False)
