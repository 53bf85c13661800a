"""What a job learns from, as it stood when the job began."""

from dataclasses import dataclass, replace

import torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.tables import Audit, AuditItem, Label, Purpose, Question, Round
from sitgraph.workers.numbering import Numbering
from sitgraph_core.graph import Labels


@dataclass(frozen=True)
class Snapshot:
    """`question.label_version` is that of `labels`, which leave out the `audited` nodes."""

    question: Question
    labels: Labels
    audited: Tensor
    round: Round | None

    @property
    def can_learn(self) -> bool:
        return len(self.labels.classes.unique()) > 1

    def by_row(self, numbering: Numbering) -> Snapshot:
        audited = numbering.rows(self.audited[numbering.has(self.audited)])
        return replace(self, labels=numbering.labels_by_row(self.labels), audited=audited)


def take_snapshot(session: Session, question_key: int, job_key: int) -> Snapshot:
    question = session.get_one(Question, question_key)
    query = select(Label.subject, Label.class_number).where(
        Label.question_key == question_key, Label.purpose != Purpose.AUDIT
    )
    audited = select(AuditItem.node).join(Audit).filter_by(key=question_key, closed_at=None)
    return Snapshot(
        question,
        Labels.of(dict(session.execute(query.order_by(Label.purpose, Label.subject)).all())),
        torch.tensor(session.scalars(audited).all(), dtype=torch.long),
        session.get(Round, job_key),
    )
