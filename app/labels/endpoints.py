from fastapi import APIRouter

from sitgraph.app.auth.access import Operator, Reviewer, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.labels import events, service
from sitgraph.app.labels.schemas import (
    DescriptionsUpdate,
    LabelEventState,
    Labelled,
    LabelsCreate,
    PairEventState,
    Training,
    Withdrawal,
)
from sitgraph.app.pages import Page
from sitgraph.app.tables import Role
from sitgraph.app.votes import direct
from sitgraph.app.web.paging import Paging

router = APIRouter(tags=["labels"])


@router.post("/graphs/{graph}/labels", status_code=202)
def submit_labels(access: Reviewer, graph: str, body: LabelsCreate) -> Labelled:
    """Store experts' labels, all or none. They show at once, and a burst makes one round.

    A reviewer's is a vote where the question asks for several, and on a disputed node.
    """
    if body.new_classes:
        access.require(Role.OPERATOR, "new_classes")
    return access.write(
        lambda session: direct.submit(session, question_of(session, graph), body, access.caller),
        body,
    )


@router.post("/graphs/{graph}/labels/withdraw", status_code=202)
def withdraw_labels(access: Reviewer, graph: str, body: Withdrawal) -> Training:
    """Leave these nodes or pairs without a label. Their history stays."""
    return access.write(
        lambda session: direct.withdraw(session, question_of(session, graph), body, access.caller),
        body,
    )


@router.get("/graphs/{graph}/label-history")
def list_label_history(
    access: Viewer, graph: str, paging: Paging
) -> Page[LabelEventState | PairEventState]:
    """Every label that was given, corrected or taken away, oldest first."""
    with access.read() as session:
        return events.list_events(session, question_of(session, graph), paging)


@router.put("/graphs/{graph}/descriptions", status_code=202)
def describe_classes(access: Operator, graph: str, body: DescriptionsUpdate) -> Training:
    """Say what the classes mean. The model trusts this as far as the labels bear it out."""
    return access.write(
        lambda session: service.describe(session, question_of(session, graph, "node"), body), body
    )
