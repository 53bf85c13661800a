from fastapi import APIRouter

from sitgraph.app.auth.access import Viewer
from sitgraph.app.explanations import service
from sitgraph.app.explanations.schemas import Explanation

router = APIRouter(tags=["predictions"])


@router.get("/nodes/{id:path}/explanation")
def get_explanation(access: Viewer, id: str, graph: str | None = None) -> Explanation:
    """The labels and neighbours behind a prediction, and what the text alone would say."""
    with access.read() as session:
        return service.explain(session, id, graph)
