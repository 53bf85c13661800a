"""Adding and removing questions, which share their graph's nodes, edges and text vectors."""

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sitgraph.app import questions
from sitgraph.app.errors import Conflict, Invalid, quoted
from sitgraph.app.graphs.schemas import GraphState, QuestionCreate
from sitgraph.app.graphs.service import require_loaded, state
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.classes import Classes
from sitgraph.app.links import pairs
from sitgraph.app.rounds.config import check_new_config
from sitgraph.app.tables import FIRST_QUESTION, Edge, Graph, Node, Question
from sitgraph_core.config import Config
from sitgraph_core.links.pairs import CLASSES, pair_codes, pair_ends

MAX_QUESTIONS = 20


def add(session: Session, graph: Graph, body: QuestionCreate) -> GraphState:
    require_loaded(session, graph)
    names = [each.name for each in questions.all_of(session, graph)]
    if body.name in names:
        raise Conflict(f"The graph has a question {quoted(body.name)}. Choose another name.")
    if len(names) >= MAX_QUESTIONS:
        raise Conflict(f"The graph has {MAX_QUESTIONS} questions, which is the limit. Delete one.")
    config, drawn = check_new_config(body.config), dict[int, int]()
    classes = Classes.listed([] if config.task == "link" else body.classes)
    if config.task == "link":
        if body.classes:
            raise Invalid("classes: a pair is either `linked` or `unlinked`. Remove it.")
        classes, (config, drawn) = Classes(CLASSES), _draw_pairs(session, graph, config)
    question = Question(
        graph=graph,
        name=body.name,
        classes=classes.names,
        descriptions=classes.described(body.descriptions),
        config=config.model_dump(),
    )
    session.add(question)
    session.flush()
    labels.record_drawn(session, question, drawn)
    labels.retrain(session, question)
    return state(session, question)


def _draw_pairs(session: Session, graph: Graph, config: Config) -> tuple[Config, dict[int, int]]:
    """They are drawn by position, since deleted nodes leave holes among the numbers."""
    nodes = select(Node.number).filter_by(graph_key=graph.key).order_by(Node.number)
    numbers = np.fromiter(session.scalars(nodes), np.int64)
    edges = select(Edge.source, Edge.target).where(Edge.graph_key == graph.key, Edge.weight > 0)
    rows = session.connection().execute(edges.execution_options(yield_per=10_000))
    ends = np.fromiter(map(tuple, rows), np.dtype((np.int64, 2)))
    config, drawn = pairs.draw(numbers.searchsorted(ends), max(1, len(numbers)), config, {})
    codes = pair_codes(numbers[pair_ends(list(drawn))]).tolist()
    return config, dict(zip(codes, drawn.values(), strict=True))


def remove(session: Session, question: Question) -> None:
    if question.name == FIRST_QUESTION:
        raise Conflict(
            "A graph's first question goes only with the graph. Name another with ?question=."
        )
    require_loaded(session, question.graph)
    session.execute(delete(Question).filter_by(key=question.key))
