"""Choosing the columns of a table of nodes. None gives edges unless the user or a preset says."""

from collections.abc import Sequence
from typing import Any

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.files.conventions import DISPLAY_NAME, GEPHI
from sitgraph.app.files.table import Table
from sitgraph.app.graphs.content import AUTHOR, HASHTAG, MENTION, REPLY, THREAD, URL
from sitgraph.app.uploads import presets
from sitgraph.app.uploads.content import Findings
from sitgraph.app.uploads.roles import USUAL, Roles, columns_named, refuse
from sitgraph.app.uploads.schemas import FileOptions

_GROUPS = (AUTHOR, THREAD, URL, HASHTAG, MENTION)
_BY_OWN_NAME = ("label", "created_at")
_ROLES = ("id", "text", *_BY_OWN_NAME, "features", "parent", *_GROUPS)
_LIKELY = {
    "label": ("class", "category", "verdict", "decision", "annotation"),
    "created_at": ("created", "created_utc", "timestamp", "date", "time", "datetime", "posted_at"),
    "parent": ("parent", "reply_to", "in_reply_to", "in_reply_to_status", "replied_to", "reply"),
    AUTHOR: ("author", "user", "username", "user_name", "screen_name", "account", "sender"),
    THREAD: ("thread", "conversation", "discussion", "topic"),
    URL: ("url", "urls", "link", "links", "domain"),
    HASHTAG: ("hashtag", "hashtags", "tag", "tags"),
    MENTION: ("mention", "mentions", "user_mentions"),
}


def named_columns(options: FileOptions) -> dict[str, list[str]]:
    """By role, as the report has them."""
    named = {role: getattr(options, role) for role in _ROLES}
    named |= {f"groups.{kind}": columns for kind, columns in (options.groups or {}).items()}
    named |= {f"parents.{kind}": columns for kind, columns in (options.parents or {}).items()}
    return {
        role: columns
        for role, names in named.items()
        if (columns := columns_named(names)) is not None
    }


def to_remember(options: FileOptions) -> dict[str, Any]:
    """Files that are added later are read alike, or their posts would lack edges and authors."""
    kept = {"preset", "groups", "parents", *_ROLES}
    # A later file's own ids must not be passed over because this one had none.
    if columns_named(options.id) == []:
        kept.remove("id")
    return options.model_dump(include=kept, exclude_none=True)


def is_node_header(options: FileOptions, earlier: FileOptions, cells: list[str]) -> bool:
    named = named_columns(earlier) | named_columns(options)
    usual = {"id": USUAL["id"], "text": (*USUAL["text"], "selftext")}
    return all(
        named.get(role) == [] or not set(cells).isdisjoint([*named.get(role, ()), *names])
        for role, names in usual.items()
    )


class NodeRoles(Roles):
    def __init__(
        self, table: Table, options: FileOptions, earlier: FileOptions, findings: Findings
    ) -> None:
        """What was named `earlier` for the graph holds where this table has the columns."""
        super().__init__("nodes", table, findings)
        self._earlier = named_columns(earlier)
        named = {
            role: columns
            for role, columns in self._earlier.items()
            if self._has_any(columns) or (not columns and role not in ("id", "text"))
        } | named_columns(options)
        self._named = {role: list(map(self.own_name, named[role])) for role in named}
        # Gephi's users keep a node's text in `Label`.
        if named.get("text") == ["label"]:
            self._named.setdefault("label", [])
        self.preset = presets.choose(
            options.preset or (earlier.preset if earlier.preset == "none" else None), self.columns
        )
        self.report.preset = self.preset.name if self.preset else None

    def own_name(self, column: str) -> str:
        """The user knows Gephi's display names as `Label`."""
        is_renamed = self.table.convention == GEPHI and "label" not in self.columns
        return DISPLAY_NAME if column == "label" and is_renamed else column

    @property
    def doubtful_label(self) -> str | None:
        """The column that could hold either classes or display names, unless the user has said."""
        column = self.own_name("label")
        is_named = "label" in self._named or any(column in each for each in self._named.values())
        return None if is_named else column

    def choose(self) -> None:
        by_preset = self.preset.roles if self.preset else {}
        defaults = {role: [role] for role in _BY_OWN_NAME}
        for role, columns in {**self._earlier, **defaults, **by_preset, **self._named}.items():
            self.give(role, columns)
        unsettled = []
        for role in ("id", "text"):
            if self._named.get(role) == []:
                continue
            # Of several files, each may have only some of the named columns.
            named, usual = self._named.get(role, ()), by_preset.get(role, ())
            fitting = named if self._has_any(named) else usual if self._has_any(usual) else None
            self.give(role, fitting or ())
            if not fitting:
                unsettled.append(self.require(role, None))
        self.review()
        refuse(unsettled)
        self._guard_labels()

    def _has_any(self, columns: Sequence[str]) -> bool:
        return any(column in self.columns for column in columns)

    def _guard_labels(self) -> None:
        """A model that learns from its answers looks perfect, and is of no use."""
        labels = self.chosen["label"]
        for column in self.chosen.get("features", ()):
            if column in (*self.chosen["id"], *self.chosen["text"], *labels):
                raise Invalid(
                    f"features: {quoted(column)} must be a column of {self.table.name} other than "
                    "id, text and label."
                )
        for role, columns in self.chosen.items():
            if role != "label" and labels and labels[0] in columns and labels[0] in self.columns:
                raise Invalid(
                    f"{role}: {quoted(labels[0])} holds the labels, which this would give away. "
                    "Name another column."
                )

    def review(self) -> None:
        """Say what becomes of the columns without a role."""
        self.report.metadata = self.unused
        self.suggest(_LIKELY)

    def check_label_column(self) -> None:
        if "label" not in self._named:
            self.refuse_near_miss("label")

    @property
    def joining(self) -> list[tuple[str, str, str]]:
        """The columns that give edges, each after the node's field and the kind that it fills."""
        targets = {role: f"groups.{role}" for role in _GROUPS} | {"parent": f"parents.{REPLY}"}
        found = []
        for role, columns in self.chosen.items():
            field, _, kind = targets.get(role, role).partition(".")
            found += [(field, kind, column) for column in columns if kind]
        return found
