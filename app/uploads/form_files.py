"""An upload that came as files."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from sitgraph.app.errors import Invalid
from sitgraph.app.files.conventions import id_prefixes, together
from sitgraph.app.files.opening import open_file
from sitgraph.app.files.table import Contents, Table
from sitgraph.app.graphs.content import NodeCreate
from sitgraph.app.uploads.content import EdgeRow, Findings, Rows
from sitgraph.app.uploads.form import Form, FormFile
from sitgraph.app.uploads.node_roles import NodeRoles, is_node_header, named_columns
from sitgraph.app.uploads.node_rows import NodeReader, numeric_features
from sitgraph.app.uploads.roles import Roles
from sitgraph.app.uploads.schemas import FileOptions
from sitgraph.app.uploads.side_tables import SideTable, is_side_header

_BLANK_BYTES = 1024


class FileContent:
    """Making one chooses the columns, which takes only the start of each file."""

    is_export = True

    def __init__(self, form: Form, findings: Findings, earlier: Mapping[str, Any] = {}) -> None:
        self._earlier = FileOptions(**earlier)
        self.findings, self._options = findings, form.file_options()
        files = [file for file in form.files if file.field in ("nodes", "pairs") or _has_any(file)]
        opened = self._open_all(files)
        graphs = [contents for field, contents in opened if field == "nodes"]
        sides = [("edges", contents.edges) for contents in graphs if contents.edges]
        nodes = [contents.rows for contents in graphs]
        edges = [each.edges or each.rows for field, each in opened if field == "edges"]
        prefixes = id_prefixes([*nodes, *edges])
        nodes, edges = together(nodes, edges)
        sides += [("edges", table) for table in edges]
        sides += [(field, each.rows) for field, each in opened if field not in ("nodes", "edges")]
        self._nodes = [NodeRoles(table, self._options, self._earlier, findings) for table in nodes]
        self._sides = [
            SideTable(field, table, self._options, findings)
            for field, table in sides
            # An empty JSON list has no columns to choose from.
            if table.columns or field == "pairs"
        ]
        for roles, contents in zip(self._nodes, graphs, strict=True):
            roles.report.directed = contents.directed
        self._choose_columns()
        presets = [roles.preset for roles in self._nodes if roles.preset]
        prefixes += [prefix for preset in presets for prefix in preset.id_prefixes]
        self.id_prefixes = tuple(dict.fromkeys(prefixes))

    def _open_all(self, files: list[FormFile]) -> list[tuple[str, Contents]]:
        """Each after its field. A lone header serves the later files of that field."""
        opened, headers = list[tuple[str, Contents]](), dict[str, Table]()
        for file in files:
            contents = self._open(file, headers.get(file.field))
            if contents.is_lone_header:
                headers[file.field] = contents.rows
            else:
                opened.append((file.field, contents))
        if "nodes" in headers and "nodes" not in dict(opened):
            raise Invalid(f"{headers['nodes'].name} is only a header. Send its rows after it.")
        return opened

    def _open(self, file: FormFile, header: Table | None) -> Contents:
        options, is_nodes = self._options, file.field == "nodes"
        return open_file(
            file.content,
            file.name,
            is_header=partial(is_node_header, options, self._earlier)
            if is_nodes
            else partial(is_side_header, file.field, options),
            encoding=options.encoding,
            sheet=options.sheet if is_nodes else None,
            header=header,
        )

    def _choose_columns(self) -> None:
        """Every file has its say before any is refused, so that a dry run tells of them all."""
        refusals: list[str] = []

        def attempt(step: Callable[[], None]) -> None:
            try:
                step()
            except Invalid as refusal:
                refusals.append(str(refusal))

        # Only a header tells for sure that a column will not turn up further down.
        if all(roles.table.delimiter for roles in self._nodes):
            attempt(self._check_named)
        for nodes in self._nodes:
            attempt(nodes.choose)
            attempt(nodes.check_label_column)
        for side in self._sides:
            attempt(side.choose)
            if side.table.delimiter:
                attempt(side.check_named)
        if refusals:
            raise Invalid(" ".join(dict.fromkeys(refusals)))

    def _check_named(self) -> None:
        """Each column that the user named must be in one of the files of nodes."""
        for role, columns in named_columns(self._options).items() if self._nodes else ():
            for column in columns:
                if not any(roles.own_name(column) in roles.columns for roles in self._nodes):
                    raise Invalid(self._nodes[0].lacks(role, column))

    def watch(self, listener: Callable[[int], None]) -> None:
        """After each batch, it hears how many characters the cells have held so far."""
        tables: list[Roles] = [*self._nodes, *self._sides]
        for roles in tables:
            roles.on_batch = lambda: listener(sum(each.size for each in tables))

    def nodes(self, is_class: Callable[[str], bool] | None) -> Iterator[Rows[NodeCreate]]:
        numeric = numeric_features(self._nodes)
        for roles in self._nodes:
            yield from NodeReader(roles, numeric, is_class).rows()
        self._check_named()
        if self._nodes and not any(roles.size for roles in self._nodes):
            raise Invalid(f"{self._nodes[0].table.name} has no rows. Give it at least one node.")

    def edges(self) -> Iterator[Rows[EdgeRow]]:
        return chain.from_iterable(side.edges() for side in self._of("edges"))

    def engagements(self) -> Iterator[Rows[tuple[str, str]]]:
        return chain.from_iterable(side.engagements() for side in self._of("engagements"))

    def labels(self, is_class: Callable[[str], bool] | None) -> Iterator[Rows[tuple[str, str]]]:
        return chain.from_iterable(side.labels(is_class) for side in self._of("labels"))

    def pairs(self) -> Iterator[Rows[tuple[str, str, str]]]:
        return chain.from_iterable(side.pairs() for side in self._of("pairs"))

    def _of(self, field: str) -> list[SideTable]:
        return [side for side in self._sides if side.field == field]


def _has_any(file: FormFile) -> bool:
    """A browser sends an empty file for a field that was left alone."""
    if file.size > _BLANK_BYTES:
        return True
    file.content.seek(0)
    return bool(file.content.read().strip())
