from fastapi import APIRouter

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.classes import service
from sitgraph.app.classes.schemas import ClassChange, ClassesChanged, ClassList
from sitgraph.app.graphs.service import question_of

router = APIRouter(tags=["classes"])


@router.get("/graphs/{graph}/classes")
def list_classes(access: Viewer, graph: str) -> ClassList:
    """Each class with its description, and how many labels and predictions it has."""
    with access.read() as session:
        return service.list_classes(session, question_of(session, graph, "node"))


@router.post("/graphs/{graph}/classes/preview")
def preview_class_change(access: Viewer, graph: str, body: ClassChange) -> ClassesChanged:
    """What the change would touch. Nothing is stored."""
    with access.read() as session:
        return service.preview(session, question_of(session, graph, "node"), body)


@router.post("/graphs/{graph}/classes")
def change_classes(access: Operator, graph: str, body: ClassChange) -> ClassesChanged:
    """Add, rename, describe, merge and retire classes. No label is lost."""
    actor = access.caller.name
    return access.write(
        lambda session: service.change(session, question_of(session, graph, "node"), body, actor),
        body,
    )
