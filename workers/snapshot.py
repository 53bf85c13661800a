"""What a job learns from, as it stood when the job began."""

from dataclasses import dataclass

import safetensors.torch
from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.rounds import service as rounds
from sitgraph.app.tables import Job, Label, PseudoLabel, Question, Round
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
    """Where the last sound round left off. Its weights suit only its own model and classes."""
    sound = (
        select(Round).join(Job).where(Job.question_key == question.key, Round.weights.is_not(None))
    )
    previous = session.scalar(sound.order_by(Round.key.desc()).limit(1))
    if previous is None:
        return Checkpoint.initial()
    query = select(PseudoLabel.node, PseudoLabel.class_number).filter_by(round_key=previous.key)
    same_classes = list(previous.pseudo_label_counts or {}) == question.classes
    fits = same_classes and previous.language_model == language_model
    return Checkpoint(
        weights=safetensors.torch.load(previous.weights) if fits and previous.weights else None,
        pseudo_labels=Labels.of(dict(session.execute(query.order_by(PseudoLabel.node)).all())),
        policy=previous.config["policy"],
    )
