"""Loading a large upload: check all of it, then store it in short transactions."""

import time
from contextlib import ExitStack
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from sitgraph.app import limits
from sitgraph.app.errors import DatabaseAway, Refusal
from sitgraph.app.jobs import service as jobs
from sitgraph.app.storage.bulk import large_cache
from sitgraph.app.storage.failures import explained
from sitgraph.app.storage.postgres import is_postgres
from sitgraph.app.tables import Load, Question, Status
from sitgraph.app.uploads.checking import check, new_graph, stored_graph
from sitgraph.app.uploads.content import Findings
from sitgraph.app.uploads.creating import Creation
from sitgraph.app.uploads.extending import Extension
from sitgraph.app.uploads.form import Form
from sitgraph.app.uploads.form_files import FileContent
from sitgraph.app.uploads.loads import LoadRequest, fetch_files
from sitgraph.app.uploads.upload import Upload
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph_core.progress import Progress

_TRANSACTION_SECONDS = 1.0
# A writer of another process looks ten times a second for its turn on SQLite.
_SQLITE_PAUSE_SECONDS = 0.11
# The share of the time that checking takes, roughly.
_CHECKING = 0.4


def load(lease: Lease, progress: Progress) -> None:
    """However the job ends, `jobs.finish` deletes its files, and a half-made graph's rows."""
    with lease.database.read() as session:
        if (stored := session.get(Load, lease.job.key)) is None:
            raise LeaseLost
    request = LoadRequest(**stored.request)
    progress.expect(1)
    try:
        with explained(), TemporaryFile() as spill, ExitStack() as stack:
            stack.callback(limits.in_force.reset, limits.in_force.set(request.limits))
            upload = _check(lease, request, spill, progress)
            _store(lease, request, upload, stored.actor, progress)
    except DatabaseAway:
        raise
    except Refusal as refusal:
        with lease.write() as (session, job):
            jobs.finish(session, job, Status.FAILED, str(refusal))


def _check(lease: Lease, request: LoadRequest, spill: IO[bytes], progress: Progress) -> Upload:
    with Form(request.texts) as form, ExitStack() as stack:
        fetch_files(lease.database, lease.job.key, request, form)
        total = sum(file.size for file in form.files)

        def report(_: int) -> None:
            done = _CHECKING * sum(file.content.tell() for file in form.files) / total
            progress.advance("checking", max(0, done - progress.done))

        if request.is_new_graph:
            destination = new_graph(form.graph_options())
        else:
            session = stack.enter_context(lease.database.read())
            destination = stored_graph(session, session.get_one(Question, lease.job.question_key))
        content = FileContent(form, Findings(), destination.file_options)
        content.watch(report)
        return check(content, destination, spill)


def _store(
    lease: Lease, request: LoadRequest, upload: Upload, actor: str, progress: Progress
) -> None:
    storing = Creation(upload, actor) if request.is_new_graph else Extension(upload, actor)
    steps = islice(storing.steps(), request.stored, None)
    share = (1 - progress.done) / max(1, upload.blocks - request.stored)
    while True:
        with lease.write() as (session, job), large_cache(session):
            question = session.get_one(Question, job.question_key)
            deadline = time.monotonic() + _TRANSACTION_SECONDS
            for step in steps:
                step(session, question)
                request.stored += 1
                progress.advance("storing", share)
                if time.monotonic() > deadline:
                    break
            else:
                storing.finish(session, question)
                jobs.finish(session, job, Status.SUCCEEDED)
                return
            session.get_one(Load, job.key).request = request.model_dump(mode="json")
            pause = 0 if is_postgres(session) else _SQLITE_PAUSE_SECONDS
        time.sleep(pause)
