"""A threshold for the audited predictions, and whether it holds for those being served."""

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays, service
from sitgraph.app.audits.schemas import MAX_AUDIT_SIZE, ThresholdRequest, ThresholdState
from sitgraph.app.errors import Conflict
from sitgraph.app.labels.classes import Classes
from sitgraph.app.promotion.service import require_explained
from sitgraph.app.tables import Audit, PredictionSet, Question
from sitgraph_core.audit.sample import Sample
from sitgraph_core.audit.thresholds import ASSURANCE, Threshold, find_threshold


def find(session: Session, question: Question, request: ThresholdRequest) -> ThresholdState:
    class_number = Classes(question.classes).number(request.class_name, "class")
    audit = session.get(Audit, question.key)
    set_key = audit.set_key if audit else question.served_key
    if set_key is None:
        raise Conflict(service.NOTHING_SERVED)
    scores = arrays.load_scores(session, set_key)
    if audit:
        sample = arrays.load_sample(session, audit)
    else:
        nothing = np.zeros(0, dtype=int)
        sample = Sample(arrays.plan(session, question, scores, class_number), nothing, nothing)
    eligible = scores.answers == class_number
    if request.text_agrees:
        require_explained(session, set_key)
        eligible &= scores.text_answers == class_number

    found = find_threshold(sample, eligible, scores.confidence, class_number, request.precision)
    reasons = []
    if found.confidence is None:
        reasons.append(
            _what_it_takes(found, sample, audit, bool(eligible[sample.population].any()))
        )
    if set_key != question.served_key:
        reasons.append(
            "Other predictions than the audited ones are served now. To go back to them, PUT "
            '/graphs/{graph}/pin with {"predictions": "audited"}; or close the audit and start '
            "another."
        )
    return ThresholdState(
        label=question.classes[class_number],
        precision=request.precision,
        assurance=ASSURANCE,
        text_agrees=request.text_agrees,
        confidence=found.confidence,
        covered=found.covered,
        more_labels=found.more_labels,
        applies=not reasons,
        reason=" ".join(reasons) or None,
        audit=audit.id if audit else None,
        round=session.get_one(PredictionSet, set_key).round_id,
        period=service.period(audit) if audit else None,
    )


def _what_it_takes(found: Threshold, sample: Sample, audit: Audit | None, predicted: bool) -> str:
    if not predicted:
        return "The model gives this class to no node that a threshold could cover."
    if found.more_labels is None:
        return (
            "The audit's answers cannot assure this precision at any confidence, and more are "
            "unlikely to. Ask for a lower one, or improve the model with more labels."
        )
    needs = f"It needs about {found.more_labels} more audit labels, if errors stay this rare."
    size = sample.labels + found.more_labels
    if size > MAX_AUDIT_SIZE:
        return f"{needs} That is more than an audit holds, so ask for a lower precision."
    if audit is None or audit.closed_at:
        return f"{needs} POST /graphs/{{graph}}/audit with this `class` starts an audit."
    if size > len(np.unique(arrays.draws_of(audit))):
        return f'{needs} PATCH /graphs/{{graph}}/audit with {{"size": {size}}} draws them.'
    return f"{needs} GET /graphs/{{graph}}/queue?order=audit hands them out."
