"""What a round leaves to the next, as it is stored."""

from dataclasses import replace

import safetensors.torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.tables import Job, Pretraining, PseudoLabel, Question, Round
from sitgraph.workers.leases import Lease
from sitgraph_core.backbones.base import Backbone, Weights
from sitgraph_core.graph import Labels
from sitgraph_core.rounds import Checkpoint

_ANSWERS = "answers"


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    assert checkpoint.weights is not None
    assert checkpoint.answers is not None
    return safetensors.torch.save(checkpoint.weights | {_ANSWERS: checkpoint.answers.short()})


def unpack_weights(stored: bytes) -> tuple[Weights, Tensor | None]:
    """The reverse of `checkpoint_bytes`: the weights, and the answers."""
    weights = safetensors.torch.load(stored)
    answers = weights.pop(_ANSWERS, None)
    return weights, None if answers is None else answers.long()


def load_checkpoint(session: Session, question: Question, backbone: Backbone) -> Checkpoint:
    """Where the last sound round left off, if that had the same backbone.

    Weights suit only their own language model. Failing those, the label-free ones may do.
    """
    config, task = backbone.setup.config, backbone.task
    previous = _last_sound_round(session, question.key)
    if (
        previous is None
        or previous.weights is None
        or previous.config["backbone"] != config.backbone
    ):
        return replace(Checkpoint.initial(), weights=_pretrained(session, question, backbone))
    query = select(PseudoLabel.subject, PseudoLabel.class_number).filter_by(round_key=previous.key)
    pseudo_labels = Labels.of(dict(session.execute(query.order_by(PseudoLabel.subject)).all()))
    weights, answers = unpack_weights(previous.weights)
    same_model = previous.language_model == backbone.model_identity
    # The pool's size decides which pairs there are to answer for.
    same_work = previous.label_version == question.label_version and (
        previous.config.get("pool_size") == config.pool_size
    )
    return Checkpoint(
        weights=weights if same_model else _pretrained(session, question, backbone),
        pseudo_labels=task.numbered(pseudo_labels),
        answers=answers if same_work else None,
        policy=previous.config["policy"],
    )


def carried_confidence(session: Session, question_key: int) -> dict[int, float]:
    """c of each pseudo-label that the last sound round left."""
    previous = _last_sound_round(session, question_key)
    query = select(PseudoLabel.subject, PseudoLabel.sit_confidence)
    return dict(session.execute(query.filter_by(round_key=previous.key)).all()) if previous else {}


def _last_sound_round(session: Session, question_key: int) -> Round | None:
    sound = (
        select(Round).join(Job).where(Job.question_key == question_key, Round.weights.is_not(None))
    )
    return session.scalar(sound.order_by(Round.key.desc()).limit(1))


def keep_pretrained(lease: Lease, backbone: Backbone, weights: Weights) -> None:
    """At once, so that a round which is withheld or cancelled does not take them with it."""
    with lease.write() as (session, job):
        session.merge(
            Pretraining(
                question_key=job.question_key,
                backbone=backbone.setup.config.backbone,
                language_model=backbone.model_identity,
                weights=safetensors.torch.save(weights),
            )
        )


def _pretrained(session: Session, question: Question, backbone: Backbone) -> Weights | None:
    found = session.get(Pretraining, (question.key, backbone.setup.config.backbone))
    if found and found.language_model == backbone.model_identity:
        return safetensors.torch.load(found.weights)
    return None
