"""Turning a request about pairs into a query for a worker, and the worker's reply into scores."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.errors import Conflict, NotFound, quoted
from sitgraph.app.graphs.nodes import ids_by_number, numbers_by_id
from sitgraph.app.jobs import queries
from sitgraph.app.links.pairs import codes_of, with_ends
from sitgraph.app.links.schemas import MissingLinksRequest, Pair, PairScore, PairScores, PairState
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.promotion import service as promotion
from sitgraph.app.tables import Label, Lane, PredictionSet, Purpose, Question, Round


def ask_for_scores(session: Session, question: Question, pairs: Sequence[Pair]) -> int:
    ids = {node for pair in pairs for node in (pair.source, pair.target)}
    codes = codes_of(pairs, numbers_by_id(session, question, ids), "pairs")
    served = _served(session, question)
    # A language model takes long, and the train lane has it loaded.
    by_backbone = served.round_id and not session.get_one(Round, served.job_key).config["blend"]
    request = {"pairs": codes, "by_backbone": bool(by_backbone), "set": served.key}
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
    numbers = numbers_by_id(session, question, request.node)
    if unknown := [node for node in request.node if node not in numbers]:
        raise NotFound(f"There is no node {quoted(unknown[0])} in {quoted(question.graph.name)}.")
    nodes = [numbers[node] for node in dict.fromkeys(request.node)]
    query = {"nodes": nodes, "limit": request.limit, "set": _served(session, question).key}
    return queries.ask(session, question, Lane.LIVE, query)


def missing_links(session: Session, question: Question, reply: dict[str, Any]) -> PairScores:
    ids = ids_by_number(session, question, {end for ends in reply["ends"] for end in ends})
    return scores(
        [Pair(source=ids[node], target=ids[other]) for node, other in reply["ends"]], reply
    )


def list_pairs(session: Session, question: Question, paging: PageRequest) -> Page[PairState]:
    query = select(Label.class_number, Label.purpose).where(Label.question_key == question.key)

    def convert(row: Any) -> PairState:
        label, drawn = question.classes[row.class_number], row.purpose == Purpose.DRAWN
        return PairState(source=row.source, target=row.target, label=label, drawn=drawn)

    query = with_ends(query, Label.subject, question.graph_key)
    return page(session, query, Label.subject, paging, convert)


def _served(session: Session, question: Question) -> PredictionSet:
    if served := promotion.served_set(session, question):
        return served
    raise Conflict(
        "No model is served yet. There is one when both `linked` and `unlinked` pairs are labelled "
        "or drawn and the graph's first job is done, or with `promote: manual` once one is "
        f"promoted: see GET /graphs/{question.graph.id}."
    )
