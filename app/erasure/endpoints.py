from fastapi import APIRouter

from sitgraph.app.auth.access import Access, Operator
from sitgraph.app.background import Persistence
from sitgraph.app.erasure import service
from sitgraph.app.erasure.purging import purge
from sitgraph.app.erasure.schemas import Erasable, Erased, Erasure
from sitgraph.app.errors import Invalid
from sitgraph.app.graphs.service import graph_of, question_of

router = APIRouter(tags=["erasure"])


@router.post("/graphs/{graph}/erasures/preview")
def preview_erasure(access: Operator, graph: str, body: Erasure) -> Erasable:
    """How much the erasure would remove. Nothing changes."""
    with access.read() as session:
        return service.preview(session, question_of(session, graph), body)


@router.post("/graphs/{graph}/erasures")
def erase(access: Operator, graph: str, body: Erasure) -> Erased:
    """Remove nodes or people without trace, and learn afresh without them."""
    # The log must not keep who or what it was.
    asked = {name: len(getattr(body, name)) for name in ("nodes", "people", "metadata")}
    erased = access.write(
        lambda session: service.erase(session, question_of(session, graph), body),
        asked | body.model_dump(mode="json", include={"before"}, exclude_none=True),
    )
    _purge(access)
    return erased


@router.delete("/graphs/{graph}", status_code=204)
def delete_graph(access: Operator, graph: str) -> None:
    """Erase a graph with its questions, labels, rounds and predictions. A running job stops."""
    if access.question:
        raise Invalid(
            "question: this would delete the whole graph. DELETE /graphs/{graph}/questions deletes "
            "one question."
        )
    access.write(lambda session: service.erase_graph(session, graph_of(session, graph)))
    _purge(access)


def _purge(access: Access) -> None:
    """The erasure stands even if this fails, and housekeeping tries again."""
    with Persistence("Purging").attempt():
        purge(access.database)
