"""The confusion matrix, calibration and a class's precision by confidence, all by the audit."""

from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays
from sitgraph.app.audits.measured import load_measured
from sitgraph.app.audits.schemas import (
    Calibration,
    Confusion,
    ConfusionCell,
    MeasuredRequest,
    PrecisionCurve,
    PrecisionCurveRequest,
)
from sitgraph.app.audits.thresholds import eligible_nodes
from sitgraph.app.labels.classes import Classes
from sitgraph.app.tables import Question
from sitgraph_core.audit import breakdowns
from sitgraph_core.audit.sample import UNANSWERED


def confusion(session: Session, question: Question, request: MeasuredRequest) -> Confusion:
    measured = load_measured(session, question, request)
    found = breakdowns.confusion(measured.sample, measured.scores.answers)
    cells = [
        ConfusionCell(
            predicted=question.classes[answer],
            actual=question.class_name(truth),
            labels=labels,
            share=share,
        )
        for (answer, truth), (share, labels) in found.items()
    ]
    return Confusion(**dict(measured.scope), cells=cells)


def calibration(session: Session, question: Question, request: MeasuredRequest) -> Calibration:
    measured = load_measured(session, question, request)
    scores = measured.scores
    bands = breakdowns.calibration(measured.sample, scores.answers, scores.confidence)
    return Calibration(**dict(measured.scope), bands=bands)


def precision_curve(
    session: Session, question: Question, request: PrecisionCurveRequest
) -> PrecisionCurve:
    class_number = Classes(question.classes).number(request.class_name, "class")
    measured = load_measured(session, question, request)
    sample, scores = measured.sample, measured.scores
    eligible = eligible_nodes(session, measured.set_key, scores, class_number, request.text_agrees)
    unlabelled = arrays.known_labels(session, question, sample) == UNANSWERED
    points = breakdowns.precision_curve(
        sample, unlabelled, eligible, scores.confidence, class_number
    )
    return PrecisionCurve(**dict(measured.scope), points=points)
