"""Telling classes from display names, since Gephi has those in a column `Label` too."""

from sitgraph.app.files.conventions import DISPLAY_NAME
from sitgraph.app.files.table import Batch
from sitgraph.app.uploads.node_roles import NodeRoles

# Fewer could well be one example of each class.
_FEWEST_NAMES = 5
_SHARE_OF_NAMES = 0.75


class LabelTally:
    """Classes repeat, and names do not. A column that belies its kind of file is ambiguous."""

    def __init__(self, roles: NodeRoles, *, has_classes: bool) -> None:
        self._roles, self._column, self._has_classes = roles, roles.doubtful_label, has_classes
        self._rows = self._filled = 0
        self._different: set[int] = set()

    def add(self, batch: Batch) -> None:
        self._rows += len(batch.places)
        if self._column in batch.cells:
            ids = batch.cells.get("id") or [None] * len(batch.places)
            for cell, node_id in zip(batch.cells[self._column], ids, strict=True):
                # In GEXF, NetworkX gives a node without a label its id as one.
                if cell not in (None, "") and (self._column != DISPLAY_NAME or cell != node_id):
                    self._filled += 1
                    self._different.add(hash(str(cell)))

    def doubt(self) -> str | None:
        different = len(self._different)
        if self._column == DISPLAY_NAME and self._are_classes(different):
            cause = "in Gephi's files it holds display names, but these look like classes"
        elif self._column == "label" and self._are_names(different):
            cause = "nearly every row has its own, as with display names"
        else:
            return None
        self._roles.report.candidates["label"] = ["label"]
        return (
            f"{self._roles.table.name}, column label: {cause}. Set the form field `label` to "
            "label if they are classes, and otherwise to another column or to []."
        )

    def _are_classes(self, count: int) -> bool:
        return count > 1 and (count <= self._rows / 2 or count < _SHARE_OF_NAMES * self._filled)

    def _are_names(self, count: int) -> bool:
        return not self._has_classes and count >= max(_FEWEST_NAMES, _SHARE_OF_NAMES * self._rows)
