"""Reading files in this process, with the server's own readers. Import it only when needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sitgraph.app import limits
from sitgraph.app.labels.classes import Classes
from sitgraph.app.uploads.content import Findings, each_settled
from sitgraph.app.uploads.form import Form, FormFile
from sitgraph.app.uploads.form_files import FileContent
from sitgraph.app.uploads.service import try_creating
from sitgraph_client.forms import form_of


def dry_run(options: Mapping[str, Any], stated: limits.Limits) -> Any:
    """The report that a server with these limits would give."""
    earlier = limits.in_force.set(stated)
    try:
        with _form(options) as form:
            return try_creating(form).model_dump(mode="json")
    finally:
        limits.in_force.reset(earlier)


def labels(options: Mapping[str, Any], classes: list[str]) -> tuple[list[tuple[str, str]], int]:
    """Nodes with their classes, and how many more had annotators who were tied."""
    is_class = Classes(classes).__contains__ if len(classes) > 1 else None
    with _form(options) as form:
        content = FileContent(form, findings := Findings())
        batches = each_settled(content.labels(is_class), findings)
        return [label for rows in batches for label in rows.items], findings.report.tied_labels


@contextmanager
def _form(options: Mapping[str, Any]) -> Iterator[Form]:
    """As it would arrive if the client sent it."""
    fields = dict(options)
    with form_of(fields.pop("nodes", None), fields) as sent:
        files = [FormFile(field, name, content) for field, (name, content) in sent.files]
        yield Form(list(sent.fields.items()), files)
