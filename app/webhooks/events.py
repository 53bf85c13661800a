"""Writing a message in the transaction of its event, so that neither happens without the other."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.storage.bulk import insert_rows
from sitgraph.app.tables import Delivery, Question, Round, Webhook, now


def webhooks_of(session: Session, question_key: int) -> Sequence[Webhook]:
    return session.scalars(select(Webhook).filter_by(question_key=question_key)).all()


def announce(session: Session, webhook: Webhook, type: str, data: Iterable[dict[str, Any]]) -> None:
    question = session.get_one(Question, webhook.question_key)
    about = {"graph": question.graph.id, "question": question.name}
    common = {"webhook_key": webhook.key, "type": type, "created_at": now(), "due_at": now()}
    insert_rows(session, Delivery, (common | {"data": about | each} for each in data))


def round_finished(session: Session, round_: Round) -> None:
    data = {
        "round": round_.id,
        "number": round_.number,
        "status": round_.job.status,
        "promoted": bool(round_.promoted),
        "reason": round_.reason,
        "error": round_.job.error,
    }
    for webhook in webhooks_of(session, round_.job.question_key):
        if webhook.rounds:
            announce(session, webhook, "round.finished", [data])
