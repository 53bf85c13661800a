"""A served set's local model, with all else that it takes to score a text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.tables import Encoding, Node, Prediction, PredictionSet, Question, Round
from sitgraph.workers.encoding import EncodedGraph
from sitgraph.workers.leases import Lease
from sitgraph.workers.stored_graph import StoredGraph
from sitgraph.workers.surroundings import Joins, surround
from sitgraph.workers.text_vectors import completed, unpacked
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.local import LocalAnswers, LocalModel
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.serving import QUICK, model_name
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views

_LOCAL = "local"


@dataclass(frozen=True)
class LocalScorer:
    model: LocalModel
    transforms: Transforms
    text_encoder: str
    name: str
    round_id: str | None

    @classmethod
    def load(
        cls, lease: Lease, question: Question, models: Models, whole: Callable[[], EncodedGraph]
    ) -> LocalScorer:
        """The `whole` graph is needed only if the model has to be made again."""
        with lease.database.read() as session:
            served = session.get_one(PredictionSet, question.served_key)
            encoding = session.get_one(Encoding, question.graph_key)
            round_ = session.get(Round, served.job_key) if served.round_id else None
            name = model_name(Config(**round_.config), _LOCAL) if round_ else f"{QUICK}-{_LOCAL}"
            about = encoding.text_encoder, name, served.round_id
            if served.local_model and served.basis == encoding.basis:
                parts = safetensors.torch.load(served.local_model)
                transforms = Transforms(safetensors.torch.load(encoding.transforms))
                return cls(LocalModel.load(parts), transforms, *about)
        graph = whole()
        return cls(_refit(lease, question, models, graph), graph.transforms, *about)

    def score(
        self,
        session: Session,
        question: Question,
        nodes: Sequence[Any],
        vectors: list[bytes],
        joins: Joins,
    ) -> tuple[LocalAnswers, Tensor]:
        """Also returns the numbers of the nodes, and then of those that explain them."""
        arrivals, numbers = surround(
            session, question, nodes, unpacked(vectors), joins, self.model.num_classes
        )
        return self.model.score(arrivals, self.transforms), numbers


def _refit(lease: Lease, question: Question, models: Models, whole: EncodedGraph) -> LocalModel:
    """After an erasure, a change of the classes or an upgrade, from the set's own predictions."""
    own = Prediction.set_key == question.served_key, Prediction.lent_by.is_(None)
    progress = Progress(lease.report)
    with lease.database.read() as session:
        scored = exists().where(*own, Prediction.node == Node.number)
        stored = StoredGraph.read(session, question, whole.text_encoder, progress, scored)
        packed = dict(
            session.execute(select(Prediction.node, Prediction.probabilities).where(*own)).all()
        )
    if not stored.nodes.numbers:
        raise ModelError("The served predictions are all of nodes that are gone. Serve newer ones.")
    rows = np.frombuffer(b"".join(packed[node] for node in stored.nodes.numbers), "<f4")
    graph = stored.tensors(completed(stored.nodes.unencoded, models, whole.text_encoder))
    views = build_views(graph, Transforms(whole.transforms), progress)
    model = LocalModel.fit(graph, views, torch.tensor(rows).view(graph.num_nodes, -1))
    with lease.write() as (session, _):
        kept = update(PredictionSet).filter_by(key=question.served_key)
        session.execute(
            kept.values(local_model=safetensors.torch.save(model.tensors()), basis=whole.basis)
        )
    return model
