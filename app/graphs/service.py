"""Finding a graph, and its state."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.errors import Conflict, NotFound, quoted
from sitgraph.app.graphs.schemas import (
    Counts,
    GraphState,
    GraphUpdate,
    PendingJob,
)
from sitgraph.app.jobs import service as jobs
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.promotion import service as promotion
from sitgraph.app.tables import (
    FIRST_QUESTION,
    Graph,
    Kind,
    Label,
    Purpose,
    Question,
    Standing,
    Vote,
)
from sitgraph.app.votes import service as votes
from sitgraph_core.config import Config

_OTHER_TASK = {
    "node": "This question's config.task is `link`, and this route is about nodes' classes. "
    "Use POST /graphs/{graph}/links/score or GET /graphs/{graph}/links/missing.",
    "link": "This question's config.task is `node`. POST /graphs/{graph}/questions adds one "
    "with config.task `link`, which ?question= then selects.",
}


def graph_of(session: Session, graph_id: str) -> Graph:
    if first := questions.find(session, Graph.id == graph_id):
        return first.graph
    raise NotFound(f"There is no graph {quoted(graph_id)}. GET /graphs lists them by id.")


def question_of(session: Session, graph_id: str, task: str | None = None) -> Question:
    """The question that the request names, or else the first. Some routes are for one `task`."""
    name = questions.chosen(session)
    if not (question := questions.find(session, (Graph.id == graph_id) & (Question.name == name))):
        known = questions.all_of(session, graph_of(session, graph_id))
        listed = ", ".join(quoted(each.name) for each in known)
        raise NotFound(f"The graph has no question {quoted(name)}. It has {listed}.")
    if task and task != question.config["task"]:
        raise Conflict(_OTHER_TASK[task])
    if session.info.get("writes") and not question.graph.numbered:
        require_loaded(session, question.graph)
    return question


def require_loaded(session: Session, graph: Graph) -> None:
    if jobs.is_loading(session, graph):
        raise Conflict("The graph's files are still loading. Try again once `busy` is false.")


def state(session: Session, question: Question) -> GraphState:
    graph, served = question.graph, promotion.served_set(session, question)
    pending = jobs.pending(session, graph)
    names = {each.key: each.name for each in questions.all_of(session, graph)}
    label_count = select(func.count()).where(Label.question_key == question.key)
    voted_on = select(func.count(Vote.node.distinct())).where(Vote.question_key == question.key)
    return GraphState(
        id=graph.id,
        name=graph.name,
        question=question.name,
        questions=list(names.values()),
        language=graph.language,
        kinds=graph.kinds,
        retention_days=graph.retention_days,
        classes=question.classes,
        descriptions=question.descriptions,
        config=Config(**question.config),
        votes=question.votes,
        busy=bool(pending),
        jobs=[
            PendingJob(
                kind=Kind(job.kind),
                question=names[job.question_key],
                **dict(jobs.progress(session, job)),
            )
            for job in pending
        ],
        error=question.error,
        served_round=served.round_id if served else None,
        pinned=question.pinned,
        weights=served.weights if served else None,
        outdated=served is not None and served.label_version < question.label_version,
        drift=question.drift,
        counts=Counts(
            nodes=graph.node_count,
            edges=graph.edge_count,
            labels=session.scalar(label_count.where(Label.purpose != Purpose.DRAWN)),
            drawn_pairs=session.scalar(label_count.where(Label.purpose == Purpose.DRAWN)),
            audit_labels=session.scalar(label_count.where(Label.purpose == Purpose.AUDIT)),
            waiting=session.scalar(voted_on.where(Vote.standing == Standing.WAITING)),
            disputed=session.scalar(voted_on.where(Vote.standing == Standing.DISPUTED)),
            pseudo_labels=served.pseudo_label_count if served else 0,
            predictions=served.size if served else 0,
        ),
        created_at=graph.created_at,
    )


def list_graphs(session: Session, paging: PageRequest) -> Page[GraphState]:
    query = questions.visible(session, select(Question).join(Graph)).where(
        Question.name == FIRST_QUESTION
    )
    return page(
        session, query, Question.graph_key, paging, lambda row: state(session, row.Question)
    )


def update(session: Session, question: Question, body: GraphUpdate) -> GraphState:
    graph = question.graph
    graph.name = body.name or graph.name
    if "retention_days" in body.model_fields_set:
        graph.retention_days, graph.retention_run_at = body.retention_days, None
    if body.votes:
        if question.is_link:
            raise Conflict("votes: the task is `link`, and only nodes are voted on. Remove it.")
        votes.require(session, question, body.votes)
    return state(session, question)
