from fastapi import APIRouter, Request
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from sitgraph.app.auth.access import Operator, Viewer
from sitgraph.app.graphs.service import question_of
from sitgraph.app.jobs.queries import reply_to
from sitgraph.app.living.deletions import delete_content
from sitgraph.app.living.schemas import Deleted, Deletion, Score, TextToScore
from sitgraph.app.living.scoring import ask_for_score

router = APIRouter(tags=["graphs"])


@router.post("/graphs/{graph}/deletions")
def delete_nodes_and_edges(access: Operator, graph: str, body: Deletion) -> Deleted:
    """Remove nodes, with their labels and history, and edges. To leave no trace, erase them."""
    return access.write(
        lambda session: delete_content(session, question_of(session, graph), body),
        {"nodes": len(body.nodes), "edges": len(body.edges)},
    )


@router.post("/graphs/{graph}/score")
async def score_text(access: Viewer, graph: str, body: TextToScore, http: Request) -> Score:
    """What the served model would predict for a new node. The graph does not change."""

    def ask(session: Session) -> int:
        return ask_for_score(session, question_of(session, graph, "node"), body)

    query = await run_in_threadpool(access.ask, ask)
    return Score(**await reply_to(access.database, query, http.is_disconnected))
