"""Ids for a table that has none."""

import hashlib
from collections import Counter
from collections.abc import Collection

from sitgraph.app.uploads.presets import Row

_DIGEST_BYTES = 8


class MadeIds:
    """They come from the cells. Row numbers would have the next file overwrite this one's nodes."""

    def __init__(self, ignored: Collection[str]) -> None:
        self._ignored, self._seen = ignored, Counter[str]()

    def next_for(self, row: Row) -> str:
        """Rows that are alike may well be different posts, so they are numbered."""
        cells = sorted((name, str(cell)) for name, cell in row.items() if name not in self._ignored)
        # With a letter first, no spreadsheet takes it for a number.
        made = "p" + hashlib.blake2b(ascii(cells).encode(), digest_size=_DIGEST_BYTES).hexdigest()
        self._seen[made] += 1
        return made if self._seen[made] == 1 else f"{made}-{self._seen[made]}"
