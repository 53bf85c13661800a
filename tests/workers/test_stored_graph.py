from collections import namedtuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.workers.stored_graph import StoredNodes

Row = namedtuple("Row", "number text text_version features vector")


@given(st.lists(st.booleans(), min_size=1, max_size=20))
def test_vectors_that_are_made_late_land_in_their_nodes_rows(is_encoded):
    def vector(number):
        return np.array([number, -number], "<f2").tobytes()

    nodes = StoredNodes()
    for at, has in enumerate(is_encoded):
        nodes.add([Row(3 * at, "", 1, None, vector(3 * at) if has else None)])
    vectors = nodes.text_vectors([vector(row.number) for row in nodes.unencoded])
    assert vectors.tolist() == [[number, -number] for number in nodes.numbers]
