"""A threshold for the audited predictions, and whether it holds for those being served."""

import numpy as np
from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays, service
from sitgraph.app.audits.schemas import MAX_AUDIT_SIZE, AuditState, ThresholdRequest, ThresholdState
from sitgraph.app.errors import Conflict
from sitgraph.app.labels.classes import Classes
from sitgraph.app.promotion.service import NOTHING_SERVED, require_explained
from sitgraph.app.tables import Audit, PredictionSet, Question
from sitgraph_core.audit.sample import UNANSWERED, Sample
from sitgraph_core.audit.thresholds import ASSURANCE, Threshold, find_threshold

_OUT_OF_REACH = (
    "More audit labels are unlikely to assure this precision: the model is not that precise, or "
    "too few of its predictions of this class would be left to act on. Ask for a lower one, "
    "improve the model with more labels, or review the predictions by hand."
)


def find(session: Session, question: Question, request: ThresholdRequest) -> ThresholdState:
    class_number = Classes(question.classes).number(request.class_name, "class")
    audit = session.get(Audit, question.key)
    set_key = audit.set_key if audit else question.served_key
    if set_key is None:
        raise Conflict(NOTHING_SERVED)
    scores = arrays.load_scores(session, question, set_key)
    eligible = eligible_nodes(session, set_key, scores, class_number, request.text_agrees)

    def search(sample: Sample) -> Threshold:
        known = arrays.known_labels(session, question, sample)
        return find_threshold(
            sample, known, eligible, scores.confidence, class_number, request.precision
        )

    sample = arrays.load_sample(session, audit) if audit else None
    found = search(sample) if sample else None
    is_open = audit is not None and audit.closed_at is None
    if found is None or (found.more_labels and not is_open):
        # Further labels would go to a new audit, which starts from none.
        nothing = np.zeros(0, dtype=int)
        found = search(
            Sample(arrays.plan(session, question, scores, class_number), nothing, nothing)
        )

    reasons = []
    if found.more_labels is None:
        reasons.append(_OUT_OF_REACH)
    elif found.more_labels:
        state = service.state(session, question) if is_open else None
        reasons.append(_what_it_takes(found.more_labels, state))
    unaudited = 0
    if sample and found.confidence is not None:
        reach = eligible & (scores.confidence >= found.confidence) & ~sample.population
        unaudited = int(
            (reach & (arrays.known_labels(session, question, sample) == UNANSWERED)).sum()
        )
    if unaudited:
        reasons.append(
            f"{unaudited} predictions reach the threshold whose nodes came or changed after the "
            "audit began, and it says nothing of those. Review them, or start another audit."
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
        unaudited=unaudited,
        more_labels=found.more_labels,
        applies=not reasons,
        reason=" ".join(reasons) or None,
        audit=audit.id if audit else None,
        round=session.get_one(PredictionSet, set_key).round_id,
        period=service.period(audit) if audit else None,
    )


def eligible_nodes(
    session: Session, set_key: int, scores: arrays.Scores, class_number: int, text_agrees: bool
) -> np.ndarray:
    """A mask of the nodes that a threshold for the class may cover."""
    eligible: np.ndarray = scores.answers == class_number
    if text_agrees:
        require_explained(session, set_key)
        eligible &= scores.text_answers == class_number
    return eligible


def _what_it_takes(more_labels: int, audit: AuditState | None) -> str:
    needs = f"It needs about {more_labels} more audit labels, if errors stay this rare."
    size = more_labels + (audit.answered if audit else 0)
    if audit and audit.counted < audit.answered:
        return (
            f"{audit.answered - audit.counted} answers do not count yet, as an earlier item has "
            "none. GET /graphs/{graph}/queue?order=audit lists it first."
        )
    if size > MAX_AUDIT_SIZE:
        return f"{needs} That is more than an audit holds, so ask for a lower precision."
    if audit is None:
        return f"{needs} POST /graphs/{{graph}}/audit with this `class` starts an audit."
    if size > audit.size:
        return f'{needs} PATCH /graphs/{{graph}}/audit with {{"size": {size}}} draws them.'
    return f"{needs} GET /graphs/{{graph}}/queue?order=audit hands them out."
