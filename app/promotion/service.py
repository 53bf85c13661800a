"""Moving a question's pointers between its kept sets of predictions."""

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from sitgraph.app.audits import measurements
from sitgraph.app.errors import Conflict
from sitgraph.app.history.recording import changing
from sitgraph.app.jobs import service as jobs
from sitgraph.app.promotion.lending import lend
from sitgraph.app.promotion.schemas import Target
from sitgraph.app.storage.bulk import insert_new_rows
from sitgraph.app.tables import (
    Audit,
    Job,
    PredictionSet,
    Question,
    Round,
    SharedSetting,
    Status,
    Tenure,
)

_KEPT_ROUNDS = "kept_rounds"
RETENTION = "Only the latest SITGRAPH_KEPT_ROUNDS rounds are kept; choose one whose `kept` is true."
NOTHING_SERVED = (
    "No predictions are served yet. Label two classes and wait until `busy` is false; with "
    "`promote: manual`, then promote some."
)


def served_set(session: Session, question: Question) -> PredictionSet | None:
    return session.get(PredictionSet, question.served_key) if question.served_key else None


def candidate_set(session: Session, question: Question) -> PredictionSet | None:
    return session.get(PredictionSet, question.candidate_key) if question.candidate_key else None


def quick_set(session: Session, question: Question) -> PredictionSet | None:
    keys = _latest(session, question, 1, of_rounds=False)
    return session.get_one(PredictionSet, keys[0]) if keys else None


def set_of(session: Session, round_: Round) -> PredictionSet | None:
    query = select(PredictionSet).filter_by(job_key=round_.key, round_id=round_.id, kept=True)
    return session.scalar(query)


def require_set_of(session: Session, round_: Round) -> PredictionSet:
    if found := set_of(session, round_):
        return found
    if round_.job.status != Status.SUCCEEDED:
        raise Conflict(f"Round {round_.id} is {round_.job.status}, so it has no predictions.")
    raise Conflict(f"The predictions of round {round_.id} are gone. {RETENTION}")


def require_explained(session: Session, set_key: int | None) -> None:
    if set_key and session.get_one(PredictionSet, set_key).weights is None:
        raise Conflict(
            "These predictions are from a release that kept no explanations. Request a round, and "
            "serve or audit that one."
        )


def offer(session: Session, question: Question, candidate: PredictionSet | None) -> None:
    """Make this the set to serve, and serve it unless an operator has the say."""
    question.candidate_key = candidate.key if candidate else None
    if not question.pinned and question.config["promote"] != "manual":
        serve(session, question, candidate)


def serve(session: Session, question: Question, chosen: PredictionSet | None) -> None:
    if (key := chosen.key if chosen else None) != question.served_key:
        with changing(session, question) as moment:
            if chosen and (previous := served_set(session, question)):
                lend(session, question, previous, chosen)
            question.served_key = key
        if chosen and chosen.round_id:
            session.add(Tenure(question_key=question.key, since=moment, round_id=chosen.round_id))
        jobs.request_arrivals(session, question)
    if chosen and chosen.round_id:
        session.get_one(Round, chosen.job_key).promoted = True


def pin(session: Session, question: Question, chosen: PredictionSet) -> None:
    serve(session, question, chosen)
    question.pinned = True


def release(session: Session, question: Question) -> None:
    question.pinned = False
    offer(session, question, candidate_set(session, question))


def find(session: Session, question: Question, target: Target) -> PredictionSet:
    audit, quick = session.get(Audit, question.key), quick_set(session, question)
    key = {
        "served": question.served_key,
        "audited": audit.set_key if audit else None,
        "quick": quick.key if quick else None,
    }[target]
    if key is None:
        raise Conflict(f"The graph has no {target} predictions yet.")
    return session.get_one(PredictionSet, key)


def keep_rounds(session: Session, count: int) -> None:
    insert_new_rows(session, SharedSetting, [{"name": _KEPT_ROUNDS, "value": count}])
    session.get_one(SharedSetting, _KEPT_ROUNDS).value = count


def kept_rounds(session: Session) -> int:
    """All of them, until an API has said."""
    setting = session.get(SharedSetting, _KEPT_ROUNDS)
    return setting.value if setting else 2**31 - 1


def is_set_of(question: Question) -> ColumnElement[bool]:
    return PredictionSet.job_key.in_(select(Job.key).filter_by(question_key=question.key))


def drop_if_empty(session: Session, question: Question) -> None:
    """Predictions of nodes that are all gone can score no other, even if an operator chose them."""
    if not question.is_link and (served := served_set(session, question)) and not served.size:
        question.pinned = False
        serve(session, question, None)


def sets_in_use(session: Session, question: Question) -> set[int]:
    audit = session.get(Audit, question.key)
    audited = audit.set_key if audit else None
    return set(filter(None, [question.served_key, question.candidate_key, audited]))


def retire_old_sets(session: Session, question: Question) -> None:
    """Stop keeping the sets that nothing refers to. From here on they may be deleted."""
    needed = {
        *_latest(session, question, kept_rounds(session), of_rounds=True),
        *_latest(session, question, 1, of_rounds=False),
        *sets_in_use(session, question),
    }
    retired = session.scalars(
        update(PredictionSet)
        .where(is_set_of(question), PredictionSet.kept, PredictionSet.key.not_in(needed))
        .values(kept=False)
        .returning(PredictionSet.key)
    )
    measurements.keep_answers(session, question, retired.all())


def _latest(session: Session, question: Question, count: int, *, of_rounds: bool) -> list[int]:
    query = (
        select(PredictionSet.key)
        .join(Job)
        .where(
            Job.question_key == question.key,
            PredictionSet.kept,
            PredictionSet.round_id.is_not(None) == of_rounds,
        )
    )
    return list(session.scalars(query.order_by(PredictionSet.key.desc()).limit(count)))
