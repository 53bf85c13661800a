from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response

from sitgraph.app.auth.access import Viewer
from sitgraph.app.exports.graphml import graphml
from sitgraph.app.exports.labels import labels, pseudo_labels
from sitgraph.app.exports.replies import MEDIA_TYPES, TABLE_REPLIES, Download, page_or_download
from sitgraph.app.exports.schemas import (
    GraphRequest,
    LabelsRequest,
    PseudoLabelsRequest,
    SettledLabel,
    SettledPairLabel,
)
from sitgraph.app.graphs.service import question_of
from sitgraph.app.pages import Page
from sitgraph.app.rounds import service as rounds
from sitgraph.app.rounds.schemas import PseudoLabelledPair, PseudoLabelState
from sitgraph.app.tables import Question
from sitgraph.app.web.paging import Paging

router = APIRouter(tags=["exports"])
LabelsPage = Page[SettledLabel | SettledPairLabel]
PseudoLabelsPage = Page[PseudoLabelState | PseudoLabelledPair]


@router.get("/graphs/{graph}/labels", response_model=LabelsPage, responses=TABLE_REPLIES)
def list_labels(
    access: Viewer, graph: str, request: Annotated[LabelsRequest, Query()]
) -> LabelsPage | Download:
    """A page of experts' labels as they stand, or with `format` all of them."""
    return page_or_download(
        access,
        "labels",
        request.format,
        request,
        lambda session: labels(question_of(session, graph), request),
    )


@router.get(
    "/graphs/{graph}/pseudo-labels", response_model=PseudoLabelsPage, responses=TABLE_REPLIES
)
def list_served_pseudo_labels(
    access: Viewer, graph: str, request: Annotated[PseudoLabelsRequest, Query()]
) -> PseudoLabelsPage | Download:
    """A page of the served round's pseudo-labels, or with `format` all of them."""
    return page_or_download(
        access,
        "pseudo-labels",
        request.format,
        request,
        lambda session: pseudo_labels(session, question_of(session, graph), request),
    )


@router.get("/rounds/{round}/pseudo-labels")
def list_pseudo_labels(access: Viewer, round: str, paging: Paging) -> PseudoLabelsPage:
    """The pseudo-labels that a round leaves to the next. Empty until it has succeeded."""
    with access.read() as session:
        question = session.get_one(Question, rounds.get(session, round).job.question_key)
        listing = pseudo_labels(session, question, PseudoLabelsRequest(round=round))
        return listing.page(session, paging)


@router.get(
    "/graphs/{graph}/export",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPES["graphml"]: {}}}},
)
def export_graph(access: Viewer, graph: str, request: Annotated[GraphRequest, Query()]) -> Download:
    """The nodes, their labels and the edges, as a file that can be uploaded again."""
    return Download(
        access,
        "graph",
        request.format,
        lambda session: graphml(session, question_of(session, graph)),
    )
