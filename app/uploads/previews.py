"""What a dry run shows of the content itself. None of it is ever stored."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from sitgraph.app.errors import Refusal
from sitgraph.app.files.table import Table
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.uploads.schemas import NodePreview, Report
from sitgraph.app.uploads.upload import Upload
from sitgraph.app.validation import storable

_SHOWN, _SAMPLED_ROWS = 5, 100
_CELL_CHARACTERS, _TEXT_CHARACTERS = 100, 1000


def samples(table: Table) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {column: [] for column in table.columns}
    rows = 0
    # A fault is reported in its turn, when the rows are checked.
    with suppress(Refusal):
        for batch in table.batches():
            for column, cells in batch.cells.items():
                shown = found.setdefault(column, [])
                filled = (
                    _cut(str(cell), _CELL_CHARACTERS) for cell in cells if cell not in (None, "")
                )
                shown += islice(filled, _SHOWN - len(shown))
            if (rows := rows + len(batch.places)) >= _SAMPLED_ROWS:
                break
    return storable(found)


def add_nodes(report: Report, nodes: Sequence[NodeCreate]) -> None:
    report.preview += [
        NodePreview(
            id=node.id,
            text=_cut(node.text, _TEXT_CHARACTERS),
            label=node.label,
            created_at=node.created_at,
            groups=node.groups or {},
            parents=node.parents or {},
        )
        for node in nodes[: _SHOWN - len(report.preview)]
    ]


def settle_labels(upload: Upload) -> None:
    """In their classes' own spelling, and with those from a file of labels."""
    for number, node in enumerate(upload.report.preview):
        found = upload.class_by_subject.get(number) if upload.config.task == "node" else None
        node.label = None if found is None else upload.classes[found]


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}…"
