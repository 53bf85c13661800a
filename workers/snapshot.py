"""What a job learns from, as it stood when the job began."""

from dataclasses import dataclass

import safetensors.torch
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Label, PseudoLabel, Question, Round
from sitgraph_core.graph import Labels
from sitgraph_core.rounds import Checkpoint


@dataclass(frozen=True)
class Snapshot:
    """`question.label_version` is that of `labels`. `round` is None for the quick model's job."""

    question: Question
    labels: Labels
    can_learn: bool
    round: Round | None


def take_snapshot(session: Session, question_key: int, job_key: int) -> Snapshot:
    question = session.get_one(Question, question_key)
    query = select(Label.node, Label.class_number).filter_by(question_key=question_key)
    labels = Labels.of(dict(session.execute(query.order_by(Label.node)).all()))
    return Snapshot(
        question, labels, rounds.can_learn(session, question), session.get(Round, job_key)
    )


def load_checkpoint(session: Session, question: Question, language_model: str) -> Checkpoint:
    """Where the last successful round left off. Its weights suit only its own language model."""
    previous = rounds.latest(session, question)
    if previous is None:
        return Checkpoint.initial()
    query = select(PseudoLabel.node, PseudoLabel.class_number).filter_by(round_key=previous.key)
    weights = previous.weights if previous.language_model == language_model else None
    return Checkpoint(
        number=previous.number,
        weights=safetensors.torch.load(weights) if weights else None,
        pseudo_labels=Labels.of(dict(session.execute(query.order_by(PseudoLabel.node)).all())),
    )
