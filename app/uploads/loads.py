"""Handing a large form to a worker, through the database."""

from functools import partial
from tempfile import TemporaryFile

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app import limits
from sitgraph.app.graphs.service import require_loaded
from sitgraph.app.jobs import service as jobs
from sitgraph.app.storage.bulk import insert_rows
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Kind, Lane, Load, LoadPart, Question
from sitgraph.app.uploads.form import Form, FormFile

PART_BYTES = 4 * 2**20


class LoadRequest(BaseModel):
    """`limits` are the API's, whatever the worker's own. `stored` counts the finished steps."""

    is_new_graph: bool
    texts: list[tuple[str, str]]
    files: list[tuple[str, str]]
    limits: limits.Limits
    stored: int = 0


def queue(
    session: Session, question: Question, form: Form, actor: str, *, is_new_graph: bool
) -> None:
    require_loaded(session, question.graph)
    request = LoadRequest(
        is_new_graph=is_new_graph,
        texts=form.texts,
        files=[(file.field, file.name) for file in form.files],
        limits=limits.in_force.get(),
    )
    job = jobs.enqueue(session, question, Kind.LOAD, Lane.TRAIN)
    session.add(Load(key=job.key, request=request.model_dump(mode="json"), actor=actor))
    for number, file in enumerate(form.files):
        file.content.seek(0)
        for position, content in enumerate(iter(partial(file.content.read, PART_BYTES), b"")):
            part = {"load_key": job.key, "file": number, "position": position, "content": content}
            insert_rows(session, LoadPart, [part])


def fetch_files(database: Database, key: int, request: LoadRequest, form: Form) -> None:
    """Into `form`, which closes them."""
    with database.read() as session:
        places = select(LoadPart.file, LoadPart.position).filter_by(load_key=key)
        form.files += [FormFile(field, name, TemporaryFile()) for field, name in request.files]  # noqa: SIM115
        for file, position in session.execute(places.order_by(*places.selected_columns)).all():
            part = select(LoadPart.content).filter_by(load_key=key, file=file, position=position)
            form.files[file].content.write(session.scalars(part).one())
