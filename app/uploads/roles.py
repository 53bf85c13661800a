"""Which column plays which part."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.table import Batch, Table, column_name
from sitgraph.app.uploads import previews
from sitgraph.app.uploads.content import Findings
from sitgraph.app.uploads.schemas import FileReport

_IDS = ("post_id", "tweet_id", "comment_id", "message_id", "status_id", "node_id", "id_str", "_id")
# For the roles that a table cannot do without. The first name wins over the others.
USUAL = {
    "id": ("id", *_IDS, "node"),
    "text": ("text", "body", "content", "message", "full_text", "comment", "comment_text", "tweet"),
    "source": ("source", "from", "src", "source_id", "from_id"),
    "target": ("target", "to", "dst", "target_id", "to_id"),
    "engagements_user": ("user", "user_id", "username", "account", "account_id"),
    "engagements_post": ("post", *_IDS, "node"),
    "labels_id": ("id", *_IDS, "node", "post"),
    "labels_label": ("label", "class", "category"),
}
# The row numbers that pandas adds. As metadata, they would make repeated rows differ.
ROW_NUMBERS = ("unnamed:_0", "unnamed:_0.1", "__index_level_0__")
_MAX_LISTED = 30


def columns_named(named: str | Sequence[str] | None) -> list[str] | None:
    """None where the user named nothing, and empty where they asked for no column."""
    if named is None:
        return None
    names = [named] if isinstance(named, str) else named
    return [column_name(name) for name in names if name.strip() != "[]"]


def listed(columns: Sequence[str]) -> str:
    more = ", …" if len(columns) > _MAX_LISTED else ""
    return ", ".join(map(quoted, columns[:_MAX_LISTED])) + more if columns else "none"


class Roles:
    """One table's. Where a format has no header, reading may still turn up more `columns`."""

    def __init__(self, field: str, table: Table, findings: Findings) -> None:
        self.table, self.findings, self.columns = table, findings, list(table.columns)
        self.chosen: dict[str, list[str]] = {}
        self.report = FileReport(field=field, name=table.name)
        if findings.is_dry_run:
            self.report.samples = previews.samples(table)
        findings.report.files.append(self.report)
        # The characters in the cells that have been read, and who wants to hear as they grow.
        self.size = 0
        self.on_batch: Callable[[], None] = lambda: None

    def give(self, role: str, columns: Sequence[str]) -> None:
        self.chosen[role] = list(dict.fromkeys(columns))
        self._report_columns()

    def require(self, role: str, named: Sequence[str] | None) -> str | None:
        """Choose the column for a role in USUAL. Returns what the user must settle, if anything."""
        usual = USUAL[role]
        fitting = [column for column in named or usual if column in self.columns]
        if not named and usual[0] in fitting:
            fitting = [usual[0]]
        if len(fitting) == 1 or (named and fitting):
            self.give(role, fitting)
            return None
        if named:
            return self.lacks(role, named[0])
        if fitting:
            self.report.candidates[role] = fitting
            return (
                f"{self.table.name} has several columns that could be its {usual[0]}: "
                f"{listed(fitting)}. Name one in the form field `{role}`."
            )
        otherwise = "set that to [] to have ids made, " if role == "id" else ""
        return (
            f"{self.table.name} has no column {usual[0]}. Its columns are {listed(self.columns)}. "
            f"Name the right one in the form field `{role}`, {otherwise}or give the file a header."
        )

    def lacks(self, role: str, column: str) -> str:
        return (
            f"{role}: {self.table.name} has no column {quoted(column)}. "
            f"Its columns are {listed(self.columns)}."
        )

    @property
    def spoken_for(self) -> set[str]:
        return set(ROW_NUMBERS).union(*self.chosen.values())

    @property
    def unused(self) -> list[str]:
        used = self.spoken_for
        return [column for column in self.columns if column not in used]

    def suggest(self, names_by_role: Mapping[str, Sequence[str]]) -> None:
        self.report.suggestions = {
            role: likely
            for role, names in names_by_role.items()
            if role not in self.report.columns
            and (likely := [name for name in self.unused if name.removesuffix("_id") in names])
        }

    def refuse_near_miss(self, role: str) -> None:
        """An optional column that is misspelt would otherwise be passed over without a word."""
        near = difflib.get_close_matches(role, self.unused, n=1, cutoff=0.8)
        if near and role not in self.columns:
            self.report.candidates[role] = near
            raise Invalid(
                f"{self.table.name} has a column {quoted(near[0])} but none named {role}. Name it "
                f"in the form field `{role}`, or set that to [] if it holds something else."
            )

    def batches(self, limit_name: str) -> Iterator[Batch]:
        rows = size = 0
        for batch in self.table.batches():
            rows += len(batch.places)
            limits.check(limit_name, rows, "rows", self.table.name)
            for cells in batch.cells.values():
                size += len(cells) + sum(map(len, map(str, filter(None, cells))))
            self.size = max(self.size, size)
            self.on_batch()
            self.columns = list(dict.fromkeys([*self.columns, *batch.cells]))
            self._report_columns()
            yield batch

    def _report_columns(self) -> None:
        self.report.columns = {
            role: present
            for role, columns in self.chosen.items()
            if (present := [column for column in columns if column in self.columns])
        }


def refuse(unsettled: Sequence[str | None]) -> None:
    if any(unsettled):
        raise Invalid(" ".join(filter(None, unsettled)))
