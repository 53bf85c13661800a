"""Answering queries about pairs from a set's stored model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.promotion.service import served_set
from sitgraph.app.tables import Label, Purpose, Question, Round
from sitgraph.workers.checkpoints import unpack_weights
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph_core.backbones.base import Setup, Weights, build
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.examples import Head
from sitgraph_core.graph import Labels
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.links.pairs import pair_ends
from sitgraph_core.links.search import missing_links
from sitgraph_core.links.task import LinkTask
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress

Item = dict[str, Any]


def answer_about_pairs(
    lease: Lease, graph: EncodedGraph, request: dict[str, Any], models: Models, progress: Progress
) -> dict[str, Any]:
    with lease.database.read() as session:
        question = session.get_one(Question, lease.job.question_key)
        model = LinkModel.load(session, question, graph, request)
    asked = torch.tensor(request.get("pairs", request.get("nodes")), dtype=torch.long)
    if not graph.numbering.has(asked).all():
        raise ModelError("A node in the request has just been deleted.")
    subjects = graph.numbering.rows(asked).tolist()
    if "pairs" in request:
        return model.score(graph.pair_features, subjects, models, progress)
    reply = model.search(graph.pair_features, subjects, request["limit"], progress)
    ends = torch.tensor(reply["ends"], dtype=torch.long)
    return reply | {"ends": graph.numbering.stored(ends).tolist()}


@dataclass(frozen=True)
class LinkModel:
    """`round` and its `weights` are there only if the backbone itself is to answer."""

    name: str
    round_id: str | None
    head: Head
    labels: dict[int, int]
    round: Round | None
    weights: Weights | None

    @classmethod
    def load(
        cls, session: Session, question: Question, graph: EncodedGraph, request: dict[str, Any]
    ) -> LinkModel:
        if (chosen := served_set(session, question)) is None:
            raise ModelError("Corrections have just left no model to serve. Label both classes.")
        assert chosen.link_head
        assert chosen.link_model
        round_ = session.get(Round, chosen.job_key) if request.get("by_backbone") else None
        labels = select(Label.subject, Label.class_number).filter_by(
            question_key=question.key, purpose=Purpose.TRAINING
        )
        by_row = graph.numbering.labels_by_row(Labels.of(dict(session.execute(labels).all())))
        weights = round_.weights if round_ and round_.basis == graph.basis else None
        return cls(
            chosen.link_model,
            chosen.round_id,
            Head(**safetensors.torch.load(chosen.link_head)),
            dict(zip(by_row.subjects.tolist(), by_row.classes.tolist(), strict=True)),
            round_ if chosen.round_id else None,
            unpack_weights(weights)[0] if weights else None,
        )

    def score(
        self, features: PairFeatures, codes: list[int], models: Models, progress: Progress
    ) -> dict[str, Any]:
        unlabelled = torch.tensor(sorted(set(codes) - set(self.labels)), dtype=torch.long)
        items = {code: _item(float(number), "expert") for code, number in self.labels.items()}
        if len(unlabelled):
            scored = self._by_backbone(features, unlabelled, models, progress)
            scored = scored or self._by_head(features, unlabelled, progress)
            items.update(zip(unlabelled.tolist(), scored, strict=True))
        edges = [features.graph.neighbours.linked(*ends) for ends in pair_ends(codes).tolist()]
        replies = [items[code] | {"is_edge": edge} for code, edge in zip(codes, edges, strict=True)]
        return {"round": self.round_id, "items": replies}

    def search(
        self, features: PairFeatures, nodes: list[int], limit: int, progress: Progress
    ) -> dict[str, Any]:
        labelled, ends, items = pair_ends(list(self.labels)), [], []
        for node in nodes:
            progress.advance("scoring")
            known = labelled[np.any(labelled == node, axis=1)].ravel().tolist()
            others, probabilities = missing_links(features, self.head, node, limit, known)
            ends += [(node, other) for other in others.tolist()]
            items += [_item(probability, self.name) for probability in probabilities.tolist()]
        return {"round": self.round_id, "items": items, "ends": ends}

    def _by_head(self, features: PairFeatures, codes: Tensor, progress: Progress) -> list[Item]:
        logits = self.head.logits(features(torch.from_numpy(pair_ends(codes.numpy())), progress))
        return [_item(value, self.name) for value in logits.double().softmax(dim=1)[:, 1].tolist()]

    def _by_backbone(
        self, features: PairFeatures, codes: Tensor, models: Models, progress: Progress
    ) -> list[Item] | None:
        """None if the round kept no weights, or the model that they were made for is gone."""
        if not self.round or not self.weights:
            return None
        config, task = Config(**self.round.config), LinkTask(features, codes, Labels.of({}))
        backbone = build(Setup(task, config, models, progress))
        if backbone.model_identity != self.round.language_model or not backbone.resume(
            self.weights
        ):
            return None
        responses = backbone.answer(torch.arange(len(codes)))
        columns = responses.probabilities[:, 1].tolist(), responses.confidence.tolist()
        return [_item(value, config.backbone, c) for value, c in zip(*columns, strict=True)]


def _item(probability: float, model: str, sit_confidence: float | None = None) -> Item:
    return {"probability": probability, "model": model, "sit_confidence": sit_confidence}
