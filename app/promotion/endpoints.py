from fastapi import APIRouter
from sqlalchemy.orm import Session

from sitgraph.app.auth.access import Operator
from sitgraph.app.graphs import service as graphs
from sitgraph.app.graphs.schemas import GraphState
from sitgraph.app.promotion import service
from sitgraph.app.promotion.schemas import PinUpdate
from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Question

router = APIRouter(tags=["promotion"])


@router.post("/rounds/{round}/promote")
def promote_round(access: Operator, round: str) -> GraphState:
    """Serve a kept round, newer or older, and pin it until the pin is released."""

    def work(session: Session) -> GraphState:
        round_ = rounds.get(session, round)
        question = session.get_one(Question, round_.job.question_key)
        service.pin(session, question, service.require_set_of(session, round_))
        return graphs.state(session, question)

    return access.write(work)


@router.put("/graphs/{graph}/pin")
def pin_predictions(access: Operator, graph: str, body: PinUpdate | None = None) -> GraphState:
    """Serve these predictions until the pin is released. Learning goes on behind them."""

    def work(session: Session) -> GraphState:
        question = graphs.question_of(session, graph)
        chosen = service.find(session, question, (body or PinUpdate()).predictions)
        service.pin(session, question, chosen)
        return graphs.state(session, question)

    return access.write(work, body)


@router.delete("/graphs/{graph}/pin")
def release_pin(access: Operator, graph: str) -> GraphState:
    """Serve the newest sound predictions again. With `promote: manual`, nothing changes."""

    def work(session: Session) -> GraphState:
        question = graphs.question_of(session, graph)
        service.release(session, question)
        return graphs.state(session, question)

    return access.write(work)
