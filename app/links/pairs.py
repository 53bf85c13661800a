"""From the ids that users send to the codes that pairs are stored by, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.labels.classes import Classes
from sitgraph.app.links.schemas import LabelledPair, Pair
from sitgraph.app.tables import Node
from sitgraph.app.validation import Locator, json_path
from sitgraph_core.config import Config
from sitgraph_core.links.pairs import (
    BASE,
    CLASSES,
    LINKED,
    UNLINKED,
    draw_examples,
    draw_non_edges,
    edge_codes,
    pair_codes,
)

LABELLED_TWICE = (
    "these two nodes have another label earlier on, in this order or the other. Keep one."
)


def codes_of(
    pairs: Sequence[Pair], numbers: Mapping[str, int], field: str, locate: Locator = json_path
) -> list[int]:
    for row, pair in enumerate(pairs):
        for end, node in (("source", pair.source), ("target", pair.target)):
            if node not in numbers:
                raise Invalid(f"{locate((field, row, end))}: the graph has no node {quoted(node)}.")
        if pair.source == pair.target:
            raise Invalid(
                f"{locate((field, row))}: both ends are {quoted(pair.source)}. "
                "A pair needs two nodes."
            )
    return pair_codes([(numbers[pair.source], numbers[pair.target]) for pair in pairs]).tolist()


def classes_by_code(
    pairs: Sequence[LabelledPair],
    numbers: Mapping[str, int],
    field: str,
    locate: Locator = json_path,
) -> dict[int, int]:
    classes, found = Classes(CLASSES), dict[int, int]()
    for row, code in enumerate(codes_of(pairs, numbers, field, locate)):
        chosen = classes.number(pairs[row].label, locate((field, row, "label")))
        if found.setdefault(code, chosen) != chosen:
            raise Invalid(f"{locate((field, row))}: {LABELLED_TWICE}")
    return found


def draw(
    edges: np.ndarray, num_nodes: int, config: Config, labels: Mapping[int, int]
) -> tuple[Config, dict[int, int]]:
    """Examples that need no expert, as the class of each code, and the config that says how many.

    edges: [count, 2], those with a weight. Linked pairs show what a link is, so by default no
    edge is drawn beside them.
    """
    codes, rng = edge_codes(edges), np.random.default_rng(config.seed)
    if "drawn_pairs" in config.model_fields_set or LINKED not in labels.values():
        drawn = draw_examples(codes, num_nodes, config.drawn_pairs, rng)
        return config, {code: number for number, side in enumerate(drawn) for code in side.tolist()}
    lacking = 0 if UNLINKED in labels.values() else len(labels)
    unlinked = draw_non_edges(np.union1d(codes, list(labels)), num_nodes, lacking, rng)
    return config.model_copy(update={"drawn_pairs": 0}), dict.fromkeys(unlinked.tolist(), UNLINKED)


def with_ends(
    query: Select[*tuple[Any, ...]], code: InstrumentedAttribute[int], graph_key: int
) -> Select[*tuple[Any, ...]]:
    """Add the columns `source` and `target`: the ids of the pair with this `code`."""
    for name, number in (("source", code % BASE), ("target", code // BASE)):
        end = aliased(Node)
        query = query.join(end, (end.graph_key == graph_key) & (end.number == number))
        query = query.add_columns(end.id.label(name))
    return query
