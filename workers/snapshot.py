"""What a job learns from, as it stood when the job began."""

from dataclasses import dataclass

import safetensors.torch
import torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Audit, AuditItem, Job, Label, PseudoLabel, Purpose, Question, Round
from sitgraph_core.graph import Labels
from sitgraph_core.rounds import Checkpoint

_ANSWERS = "answers"


@dataclass(frozen=True)
class Snapshot:
    """`question.label_version` is that of `labels`, which leave out the `audited` nodes."""

    question: Question
    labels: Labels
    audited: Tensor
    can_learn: bool
    round: Round | None


def take_snapshot(session: Session, question_key: int, job_key: int) -> Snapshot:
    question = session.get_one(Question, question_key)
    query = select(Label.node, Label.class_number).filter_by(
        question_key=question_key, purpose=Purpose.TRAINING
    )
    audited = select(AuditItem.node).join(Audit).filter_by(key=question_key, closed_at=None)
    return Snapshot(
        question,
        Labels.of(dict(session.execute(query.order_by(Label.node)).all())),
        torch.tensor(session.scalars(audited).all(), dtype=torch.long),
        rounds.can_learn(session, question),
        session.get(Round, job_key),
    )


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    assert checkpoint.weights is not None
    assert checkpoint.answers is not None
    return safetensors.torch.save(checkpoint.weights | {_ANSWERS: checkpoint.answers.short()})


def load_checkpoint(session: Session, question: Question, language_model: str) -> Checkpoint:
    """Where the last sound round left off. Its weights suit only its own language model."""
    sound = (
        select(Round).join(Job).where(Job.question_key == question.key, Round.weights.is_not(None))
    )
    previous = session.scalar(sound.order_by(Round.key.desc()).limit(1))
    if previous is None or previous.weights is None:
        return Checkpoint.initial()
    query = select(PseudoLabel.node, PseudoLabel.class_number).filter_by(round_key=previous.key)
    weights = safetensors.torch.load(previous.weights)
    answers = weights.pop(_ANSWERS, None)
    same_labels = previous.label_version == question.label_version
    return Checkpoint(
        weights=weights if previous.language_model == language_model else None,
        pseudo_labels=Labels.of(dict(session.execute(query.order_by(PseudoLabel.node)).all())),
        answers=answers.long() if same_labels and answers is not None else None,
        policy=previous.config["policy"],
    )
