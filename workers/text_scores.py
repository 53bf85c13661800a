"""Answering a query about a text that is no node."""

from types import SimpleNamespace
from typing import Any

from torch import Tensor

from sitgraph.app.promotion.service import NOTHING_SERVED
from sitgraph.app.tables import Question
from sitgraph.workers.leases import Lease
from sitgraph.workers.text_vectors import completed
from sitgraph.workers.workbench import Workbench
from sitgraph_core.errors import ModelError

_NUMBER = -1


def score_text(
    lease: Lease, bench: Workbench, question: Question, request: dict[str, Any]
) -> dict[str, Any]:
    if question.served_key is None:
        raise ModelError(NOTHING_SERVED)
    scorer = bench.local_scorer(lease, question)
    node = SimpleNamespace(number=_NUMBER, vector=None, **request)
    vectors = completed([node], bench.models(question), scorer.text_encoder)
    links = [(_NUMBER, target, kind, weight) for target, kind, weight in request["edges"]]
    places = [(_NUMBER, kind, name) for kind, name in request["groups"]]
    with lease.database.read() as session:
        answers, _ = scorer.score(session, question, [node], vectors, (links, places))

    def answer(probabilities: Tensor) -> dict[str, Any]:
        confidence, chosen = probabilities[0].max(dim=0)
        return {"label": question.classes[chosen], "confidence": float(confidence)}

    # A class that was added since gets 0.
    probabilities = dict.fromkeys(question.classes, 0.0)
    probabilities.update(zip(question.classes, answers.probabilities[0].tolist(), strict=False))
    return answer(answers.probabilities) | {
        "probabilities": probabilities,
        "text_alone": answer(answers.explanations.text_probabilities),
        "round": scorer.round_id,
        "model": scorer.name,
    }
