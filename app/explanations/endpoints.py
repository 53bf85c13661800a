from fastapi import APIRouter

from sitgraph.app.dependencies import Db
from sitgraph.app.explanations import service
from sitgraph.app.explanations.schemas import Explanation

router = APIRouter(tags=["predictions"])


@router.get("/nodes/{id:path}/explanation")
def get_explanation(database: Db, id: str, graph: str | None = None) -> Explanation:
    """The labels and neighbours behind a prediction, and what the text alone would say."""
    with database.read() as session:
        return service.explain(session, id, graph)
