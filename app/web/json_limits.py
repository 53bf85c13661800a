"""Holding JSON to the limits before it is parsed, which takes twenty times its size in memory."""

import json
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sitgraph.app import limits

# An upload's lists, and the limit on each.
_LIMITED = {b"nodes": "nodes", b"classes": "classes"} | dict.fromkeys(
    (b"edges", b"pairs", b"engagements"), "edges"
)
_KEY = re.compile(rb'"(\w+)"\s*:\s*\[$')
_WIDE = ("utf-16", "utf-32")
_KEY_BYTES, _WINDOW_BYTES = 256, 2**20
_IS_MARK = np.isin(np.arange(256), list(b'"[]{},'))
_STEP = np.isin(np.arange(256), list(b"[{")).astype(int) - np.isin(np.arange(256), list(b"]}"))


def check_json(given: bytes | str, name: str, *, is_upload: bool = False) -> None:
    """Text that is not JSON passes or fails by chance, and is then the parser's to refuse."""
    if isinstance(given, bytes) and (encoding := json.detect_encoding(given)).startswith(_WIDE):
        given = given.decode(encoding, "replace")
    text = given if isinstance(given, bytes) else given.encode("ascii", "replace")
    commas, member, values = Counter[int](), 0, 0
    for positions, marks, depths in _structure(text):
        limits.check("nesting", int(depths.max(initial=0)), "levels of nesting", name)
        if not is_upload:
            continue
        values += int(np.count_nonzero(_STEP[marks] >= 0))
        limits.check("values", values, "values", name)
        # Where the member begins that each mark is in, of those of the outermost object.
        opens = (depths == 2) & (_STEP[marks] == 1)
        members = np.maximum.accumulate(np.append(member, positions * opens))
        member = int(members[-1])
        between_items = members[1:][(depths == 2) & (marks == ord(","))]
        starts, counts = np.unique(between_items, return_counts=True)
        for start, count in zip(starts.tolist(), counts.tolist(), strict=True):
            commas[start] += count
            key = _KEY.search(text[max(0, start - _KEY_BYTES) : start + 1])
            if key and (limit_name := _LIMITED.get(key[1])):
                limits.check(limit_name, commas[start] + 1, key[1].decode(), "The graph")
        commas = Counter({member: commas[member]})


def _structure(text: bytes) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """A window at a time: the brackets and commas outside strings, and the depth after each."""
    codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    quotes = depth = 0
    for start in range(0, len(codes), _WINDOW_BYTES):
        positions = start + np.flatnonzero(_IS_MARK[codes[start : start + _WINDOW_BYTES]])
        is_quote = codes[positions] == ord('"')
        positions = positions[((quotes + is_quote.cumsum()) % 2 == 0) & ~is_quote]
        steps = _STEP[codes[positions]]
        yield positions, codes[positions], depth + steps.cumsum()
        quotes, depth = quotes + int(is_quote.sum()), depth + int(steps.sum())
