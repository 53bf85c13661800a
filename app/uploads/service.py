"""What becomes of an upload: a report alone, a graph at once, or a job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import TemporaryFile

from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Access
from sitgraph.app.errors import Invalid, Malformed, TooLarge, UnsupportedType
from sitgraph.app.graphs.service import question_of, state
from sitgraph.app.labels.schemas import Training
from sitgraph.app.living.schemas import NodesUpsert
from sitgraph.app.living.upserts import upsert
from sitgraph.app.storage.failures import explained
from sitgraph.app.tables import Question
from sitgraph.app.uploads import loads
from sitgraph.app.uploads.checking import check, new_graph, stored_graph
from sitgraph.app.uploads.content import Content, Findings
from sitgraph.app.uploads.creating import Creation, empty_graph
from sitgraph.app.uploads.extending import Extension
from sitgraph.app.uploads.form import Form
from sitgraph.app.uploads.form_files import FileContent
from sitgraph.app.uploads.json_body import GraphOutline, JsonContent, Outline, load_body
from sitgraph.app.uploads.node_roles import to_remember
from sitgraph.app.uploads.schemas import GraphCreated, GraphOptions, NodesStored, Report
from sitgraph.app.uploads.upload import Destination, Upload
from sitgraph.app.validation import parse

ACCEPTED = 202
_LOADING = Training(
    round=None, reason="The files are loading. Poll the graph until it is not busy."
)


class _TooLargeForNow(Exception):
    pass


def create(
    access: Access, body: bytes | Form, inline_bytes: int
) -> tuple[GraphCreated, int | None]:
    """With its status, if that is not the route's usual one."""
    findings, actor = Findings(), access.caller.name
    options, read = _graph_in(body)
    destination = new_graph(options)
    upload = _checked_if_small(body, read(findings), destination, inline_bytes)

    def store(session: Session) -> GraphCreated:
        question = empty_graph(session, options, destination)
        _remember_columns(question, body)
        if upload:
            training = _at_once(session, question, Creation(upload, actor))
        else:
            assert isinstance(body, Form)
            loads.queue(session, question, body, actor, is_new_graph=True)
            training = _LOADING
        report = findings.report if upload else Report(files=findings.report.files)
        return GraphCreated(
            **dict(state(session, question)), **dict(training), report=report, loading=not upload
        )

    status = None if upload else ACCEPTED
    details = {"name": options.name, **(upload.summary if upload else {})}
    return access.write(store, details, status), status


def extend(
    access: Access, graph: str, body: bytes | Form, inline_bytes: int
) -> tuple[NodesStored, int | None]:
    if isinstance(body, bytes):
        return _upsert(access, graph, parse(NodesUpsert, load_body(body))), None
    findings, actor = Findings(), access.caller.name
    with _destination(access, graph) as destination:
        content = _additions_in(body, findings, destination)
        upload = _checked_if_small(body, content, destination, inline_bytes)

    def store(session: Session) -> NodesStored:
        question = question_of(session, graph)
        _remember_columns(question, body)
        if upload:
            done = _at_once(session, question, Extension(upload, actor))
            return NodesStored(**dict(done), report=findings.report)
        loads.queue(session, question, body, actor, is_new_graph=False)
        report = Report(files=findings.report.files)
        return NodesStored(
            added=0, edited=0, unchanged=0, edges=0, **dict(_LOADING), report=report, loading=True
        )

    status = None if upload else ACCEPTED
    return access.write(store, upload.summary if upload else None, status), status


def _remember_columns(question: Question, body: bytes | Form) -> None:
    if isinstance(body, Form):
        graph = question.graph
        graph.file_options = (graph.file_options or {}) | to_remember(body.file_options())


def _upsert(access: Access, graph: str, body: NodesUpsert) -> NodesStored:
    def store(session: Session) -> NodesStored:
        done = upsert(session, question_of(session, graph), body, access.caller.name)
        return NodesStored(**dict(done), report=None)

    return access.write(store, {name: len(items or ()) for name, items in body})


def _at_once(session: Session, question: Question, storing: Creation | Extension) -> Training:
    for step in storing.steps():
        step(session, question)
    return storing.finish(session, question)


def try_creating(body: bytes | Form) -> Report:
    with _dry_run() as (findings, run):
        options, read = _graph_in(body, name="dry run")
        run(read(findings), new_graph(options))
    return findings.report


def try_extending(access: Access, graph: str, body: bytes | Form) -> Report:
    with _destination(access, graph) as destination, _dry_run() as (findings, run):
        run(_additions_in(body, findings, destination), destination)
    return findings.report


@contextmanager
def _dry_run() -> Iterator[tuple[Findings, Callable[[Content, Destination], Upload]]]:
    """A fault after which nothing more can be read is the report's last problem."""
    findings = Findings(is_dry_run=True)
    try:
        with explained(), TemporaryFile() as spill:
            yield findings, partial(check, spill=spill)
    except (Invalid, Malformed, TooLarge, UnsupportedType) as refusal:
        findings.problem(str(refusal))


def _graph_in(
    body: bytes | Form, **defaults: str
) -> tuple[GraphOptions, Callable[[Findings], Content]]:
    if isinstance(body, bytes):
        outline = parse(GraphOutline, load_body(body))
        return outline, partial(JsonContent, outline)
    body.check_fields(is_new_graph=True)
    return body.graph_options(**defaults), partial(FileContent, body)


def _additions_in(body: bytes | Form, findings: Findings, destination: Destination) -> Content:
    if isinstance(body, bytes):
        return JsonContent(parse(Outline, load_body(body)), findings)
    body.check_fields(is_new_graph=False)
    return FileContent(body, findings, destination.file_options)


@contextmanager
def _destination(access: Access, graph: str) -> Iterator[Destination]:
    with access.read() as session:
        yield stored_graph(session, question_of(session, graph))


def _checked_if_small(
    body: bytes | Form, content: Content, destination: Destination, most_bytes: int
) -> Upload | None:
    """Only reading a compressed file tells how large it is, whatever its format."""

    def stop_if_large(size: int) -> None:
        if size > most_bytes:
            raise _TooLargeForNow

    with suppress(_TooLargeForNow):
        if isinstance(body, Form) and isinstance(content, FileContent):
            stop_if_large(sum(file.size for file in body.files))
            content.watch(stop_if_large)
        return check(content, destination)
    return None
