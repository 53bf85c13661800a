from fastapi import APIRouter

from sitgraph.app.auth.access import Operator, Reviewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels import service
from sitgraph.app.labels.schemas import DescriptionsUpdate, LabelsCreate, Training
from sitgraph.app.tables import Role

router = APIRouter(tags=["labels"])


@router.post("/graphs/{graph}/labels", status_code=202)
def submit_labels(access: Reviewer, graph: str, body: LabelsCreate) -> Training:
    """Store experts' labels, all or none. They show at once, and a burst makes one round."""
    if body.new_classes:
        access.require(Role.OPERATOR, "new_classes")
    actor = access.caller.name
    return access.write(
        lambda session: service.submit(session, question_of(session, graph), body, actor), body
    )


@router.put("/graphs/{graph}/descriptions", status_code=202)
def describe_classes(access: Operator, graph: str, body: DescriptionsUpdate) -> Training:
    """Say what the classes mean. The model trusts this as far as the labels bear it out."""
    return access.write(
        lambda session: service.describe(session, question_of(session, graph, "node"), body), body
    )
