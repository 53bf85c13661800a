"""Turning a request about pairs into a query for a worker, and the worker's reply into scores."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict
from sitgraph.app.graphs.nodes import ids_by_number, numbers_by_id, numbers_of
from sitgraph.app.jobs import queries
from sitgraph.app.links.pairs import codes_of, with_ends
from sitgraph.app.links.schemas import (
    MissingLinksRequest,
    Pair,
    PairScore,
    PairScores,
    PairsRequest,
    PairState,
    ScoreRequest,
)
from sitgraph.app.pages import Page, page
from sitgraph.app.promotion import service as promotion
from sitgraph.app.tables import Label, Lane, PredictionSet, Purpose, Question, Round


def ask_for_scores(session: Session, question: Question, body: ScoreRequest) -> int:
    ids = {node for pair in body.pairs for node in (pair.source, pair.target)}
    codes = codes_of(body.pairs, numbers_by_id(session, question, ids), "pairs")
    served, by_backbone = _require_served(session, question), False
    if served.round_id:
        blend = session.get_one(Round, served.job_key).config["blend"]
        by_backbone = not blend if body.by_backbone is None else body.by_backbone
    # A language model takes long, and the train lane has it loaded.
    request = {"pairs": codes, "by_backbone": by_backbone}
    return queries.ask(session, question, Lane.TRAIN if by_backbone else Lane.LIVE, request)


def scores(pairs: Sequence[Pair], reply: dict[str, Any]) -> PairScores:
    items = [
        PairScore(source=pair.source, target=pair.target, **item)
        for pair, item in zip(pairs, reply["items"], strict=True)
    ]
    return PairScores(round=reply["round"], items=items)


def ask_for_missing_links(
    session: Session, question: Question, request: MissingLinksRequest
) -> int:
    nodes = numbers_of(session, question, dict.fromkeys(request.node))
    _require_served(session, question)
    return queries.ask(session, question, Lane.LIVE, {"nodes": nodes, "limit": request.limit})


def missing_links(session: Session, question: Question, reply: dict[str, Any]) -> PairScores:
    ids = ids_by_number(session, question, {end for ends in reply["ends"] for end in ends})
    # A node may have been deleted since the worker replied.
    items = [
        PairScore(source=ids[source], target=ids[target], **item)
        for (source, target), item in zip(reply["ends"], reply["items"], strict=True)
        if source in ids and target in ids
    ]
    return PairScores(round=reply["round"], items=items)


def list_pairs(session: Session, question: Question, request: PairsRequest) -> Page[PairState]:
    query = select(Label.class_number, Label.purpose).where(Label.question_key == question.key)
    if request.drawn is not None:
        query = query.where((Label.purpose == Purpose.DRAWN) == request.drawn)

    def convert(row: Any) -> PairState:
        label, drawn = question.classes[row.class_number], row.purpose == Purpose.DRAWN
        return PairState(source=row.source, target=row.target, label=label, drawn=drawn)

    query = with_ends(query, Label.subject, question.graph_key)
    return page(session, query, Label.subject, request, convert)


def _require_served(session: Session, question: Question) -> PredictionSet:
    if served := promotion.served_set(session, question):
        return served
    raise Conflict(
        "No model is served yet. There is one when both `linked` and `unlinked` pairs are labelled "
        "or drawn and the graph's first job is done, or with `promote: manual` once one is "
        f"promoted: see GET /graphs/{question.graph.id}."
    )
