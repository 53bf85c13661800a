"""Which predictions a request measures, and the part of the audit that is a fair test of them."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays, service
from sitgraph.app.audits.schemas import MeasuredRequest, Scope
from sitgraph.app.errors import Conflict
from sitgraph.app.promotion.service import NOTHING_SERVED
from sitgraph.app.tables import PredictionSet, Question
from sitgraph_core.audit.sample import Sample


@dataclass(frozen=True)
class Measured:
    set_key: int
    sample: Sample
    scores: arrays.Scores
    scope: Scope


def load_measured(session: Session, question: Question, request: MeasuredRequest) -> Measured:
    audit = service.get(session, question)
    which = request.predictions or ("audited" if audit.closed_at else "served")
    set_key = audit.set_key if which == "audited" else question.served_key
    if set_key is None:
        raise Conflict(NOTHING_SERVED)
    is_audited = set_key == audit.set_key
    if audit.closed_at and not is_audited:
        raise Conflict(
            "The audit is closed, so later models may have learned from its labels. Ask for "
            "predictions=audited, or start another audit."
        )
    scores = arrays.load_scores(session, question, set_key)
    fair = arrays.unlearned(session, question, audit, is_audited=is_audited)
    sample = arrays.load_sample(session, audit).within(fair & (scores.answers >= 0))
    scope = Scope(
        round=session.get_one(PredictionSet, set_key).round_id,
        served=set_key == question.served_key,
        audited=is_audited,
        labels=sample.labels,
    )
    return Measured(set_key, sample, scores, scope)
