"""Each model's accuracy, which outlasts its predictions and the audit that measured it.

While an audit is open, a kept set is measured from its rows. One that is retired leaves its answers
to the draws behind, so that labels which come later measure it too. Closing fixes the figures.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from sitgraph.app.audits import arrays
from sitgraph.app.audits.schemas import AccuracyCurve, AccuracyPoint
from sitgraph.app.tables import Audit, Measurement, PredictionSet, Question, Round
from sitgraph_core.audit.rates import Rate, accuracy_of_draws

_ANSWER_TYPE = "<i2"


def register(session: Session, question_key: int, written: PredictionSet, labels: int) -> None:
    """Note how many `labels` a new set learned from, and forget those that went unmeasured."""
    own = Measurement.question_key == question_key
    unused = Measurement.set_key, Measurement.answers, Measurement.accuracy
    session.execute(delete(Measurement).where(own, *(column.is_(None) for column in unused)))
    session.add(
        Measurement(
            question_key=question_key, set_key=written.key, round_id=written.round_id, labels=labels
        )
    )


def keep_answers(session: Session, question: Question, retired: Collection[int]) -> None:
    """For sets that are about to be deleted."""
    if retired and (audit := arrays.open_audit(session, question)):
        for each in session.scalars(select(Measurement).where(Measurement.set_key.in_(retired))):
            answers = arrays.answers_to_draws(session, audit, each.set_key)
            each.answers = answers.astype(_ANSWER_TYPE).tobytes()


def leave_out(session: Session, question: Question, is_gone: np.ndarray) -> None:
    """`is_gone` is a mask of the audit's draws."""
    for each in _all_of(session, question):
        if each.answers:
            answers = np.frombuffer(each.answers, _ANSWER_TYPE)
            each.answers = answers[~is_gone[: len(answers)]].tobytes() or None


def fix(session: Session, question: Question) -> None:
    """Before the audit closes, since models then learn from its labels."""
    for each, rate in _measure(session, question, _all_of(session, question)):
        each.accuracy = asdict(rate)
    session.execute(update(Measurement).filter_by(question_key=question.key).values(answers=None))


def forget(session: Session, question: Question) -> None:
    """With other classes, accuracy is the answer to another question."""
    own = update(Measurement).filter_by(question_key=question.key)
    session.execute(own.values(answers=None, accuracy=None))


def curve(session: Session, question: Question, limit: int) -> AccuracyCurve:
    kept = _kept_sets(session, question) if arrays.open_audit(session, question) else set()
    known = [
        each
        for each in _all_of(session, question)
        if each.accuracy or each.answers or each.set_key in kept
    ]
    # Counted from the end, so that the newest is always among them.
    spread = {*np.linspace(len(known) - 1, 0, min(limit, len(known))).round().astype(int).tolist()}
    served = {each for each in known if each.set_key and each.set_key == question.served_key}
    chosen = [each for at, each in enumerate(known) if at in spread or each in served]
    rounds = select(Round.id, Round.number).where(Round.id.in_({each.round_id for each in chosen}))
    numbers = dict[str | None, int](session.execute(rounds).all())
    points = [
        AccuracyPoint(
            round=each.round_id,
            round_number=numbers.get(each.round_id),
            labels=each.labels,
            served=each in served,
            accuracy=rate,
        )
        for each, rate in _measure(session, question, chosen)
    ]
    return AccuracyCurve(points=points)


def _all_of(session: Session, question: Question) -> Sequence[Measurement]:
    query = select(Measurement).filter_by(question_key=question.key)
    return session.scalars(query.order_by(Measurement.key)).all()


def _kept_sets(session: Session, question: Question) -> set[int]:
    query = select(PredictionSet.key).join(Measurement).where(PredictionSet.kept)
    return set(session.scalars(query.where(Measurement.question_key == question.key)))


def _measure(
    session: Session, question: Question, models: Sequence[Measurement]
) -> Iterator[tuple[Measurement, Rate]]:
    """Each by the open audit, unless an earlier one had more labels for it."""
    audit = arrays.open_audit(session, question)
    current = dict(_by_open_audit(session, question, audit, models)) if audit else {}
    for each in models:
        rates = [current.get(each), Rate(**each.accuracy) if each.accuracy else None]
        best = max(filter(None, rates), key=lambda rate: rate.labels, default=None)
        if best and best.labels:
            yield each, best


def _by_open_audit(
    session: Session, question: Question, audit: Audit, models: Sequence[Measurement]
) -> Iterator[tuple[Measurement, Rate]]:
    sample, kept = arrays.load_sample(session, audit), _kept_sets(session, question)
    fair = {
        is_audited: arrays.unlearned(session, question, audit, is_audited=is_audited)
        for is_audited in (True, False)
    }
    rarest = {
        is_audited: sample.probabilities[mask & sample.population].min(initial=1)
        for is_audited, mask in fair.items()
    }
    for each in models:
        if each.set_key in kept:
            answers = arrays.answers_to_draws(session, audit, each.set_key)
        else:
            answers = np.frombuffer(each.answers or b"", _ANSWER_TYPE)
        # It has no answers to later draws, and any first few are a sample too.
        shared = np.arange(min(len(answers), len(sample.nodes)))
        is_audited = each.set_key == audit.set_key
        draws = shared[fair[is_audited][sample.nodes[shared]] & (answers[shared] >= 0)]
        yield each, accuracy_of_draws(sample.where(draws), answers[draws], rarest[is_audited])
