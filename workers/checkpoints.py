"""What a round leaves to the next, as it is stored."""

from dataclasses import replace

import safetensors.torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.tables import Job, Node, Pretraining, PseudoLabel, Question, Round, changed_since
from sitgraph.workers.encoding import EncodedGraph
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


def load_checkpoint(
    session: Session, question: Question, graph: EncodedGraph, backbone: Backbone
) -> Checkpoint:
    """Where the last sound round left off, if that had the same backbone.

    Weights suit only their own language model and basis. Failing those, the label-free ones may do.
    """
    config, task = backbone.setup.config, backbone.task
    previous = _last_sound_round(session, question.key)
    if (
        previous is None
        or previous.weights is None
        or previous.config["backbone"] != config.backbone
    ):
        return replace(
            Checkpoint.initial(), weights=_pretrained(session, question, graph, backbone)
        )
    query = select(PseudoLabel.subject, PseudoLabel.class_number).filter_by(round_key=previous.key)
    changed = select(Node.number).where(
        Node.graph_key == question.graph_key, changed_since(previous.graph_version)
    )
    query = query.where(PseudoLabel.subject.not_in(changed))
    pseudo_labels = Labels.of(dict(session.execute(query.order_by(PseudoLabel.subject)).all()))
    weights, answers = unpack_weights(previous.weights)
    same_model = (previous.language_model, previous.basis) == (backbone.model_identity, graph.basis)
    # The pool's size decides which pairs there are to answer for.
    same_work = (
        previous.label_version == question.label_version
        and previous.graph_version == graph.version
        and previous.config.get("pool_size") == config.pool_size
    )
    return Checkpoint(
        weights=weights if same_model else _pretrained(session, question, graph, backbone),
        pseudo_labels=task.numbered(graph.numbering.labels_by_row(pseudo_labels)),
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


def keep_pretrained(lease: Lease, basis: str, backbone: Backbone, weights: Weights) -> None:
    """At once, so that a round which is withheld or cancelled does not take them with it."""
    with lease.write() as (session, job):
        session.merge(
            Pretraining(
                question_key=job.question_key,
                backbone=backbone.setup.config.backbone,
                language_model=backbone.model_identity,
                basis=basis,
                weights=safetensors.torch.save(weights),
            )
        )


def _pretrained(
    session: Session, question: Question, graph: EncodedGraph, backbone: Backbone
) -> Weights | None:
    found = session.get(Pretraining, (question.key, backbone.setup.config.backbone))
    if found and (found.language_model, found.basis) == (backbone.model_identity, graph.basis):
        return safetensors.torch.load(found.weights)
    return None
