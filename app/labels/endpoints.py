from fastapi import APIRouter

from sitgraph.app.auth.token import ADMIN
from sitgraph.app.dependencies import Db
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels import service
from sitgraph.app.labels.schemas import DescriptionsUpdate, LabelsCreate, Training

router = APIRouter(tags=["labels"])


@router.post("/graphs/{graph}/labels", status_code=202)
def submit_labels(database: Db, graph: str, body: LabelsCreate) -> Training:
    """Store experts' labels, all or none. They show at once, and a burst makes one round."""
    with database.write() as session:
        return service.submit(session, question_of(session, graph), body, ADMIN)


@router.put("/graphs/{graph}/descriptions", status_code=202)
def describe_classes(database: Db, graph: str, body: DescriptionsUpdate) -> Training:
    """Say what the classes mean. The model trusts this as far as the labels bear it out."""
    with database.write() as session:
        return service.describe(session, question_of(session, graph, "node"), body)
