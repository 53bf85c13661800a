"""From a stored graph to its views: text vectors and transforms are computed once and stored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.torch
import torch
from sqlalchemy import select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.jobs import service as jobs
from sitgraph.app.storage.bulk import CHUNK_ROWS
from sitgraph.app.tables import ClassVector, Edge, Encoding, Node, Question, TextVector, text_hash
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.text_vectors import VECTOR_TYPE, store_missing_vectors, unpacked
from sitgraph_core.graph import Graph
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import Views, build_views


@dataclass(frozen=True)
class EncodedGraph:
    graph: Graph
    views: Views
    transforms: Transforms
    text_encoder: str

    @cached_property
    def pair_features(self) -> PairFeatures:
        return PairFeatures(self.graph, self.views)


def encode_graph(
    lease: Lease, question: Question, models: Models, shard_size: int, progress: Progress
) -> EncodedGraph:
    """A graph keeps the text encoder that it began with, since its weights rest on that one."""
    with lease.database.read() as session:
        encoding = session.get(Encoding, question.graph_key)
        transforms = Transforms(safetensors.torch.load(encoding.transforms) if encoding else {})
    if encoding:
        identity = encoding.text_encoder
    else:
        identity = models.text_encoder.identity
        store_missing_vectors(lease, question, models.text_encoder, shard_size, progress)

    progress.advance("fitting")
    with lease.database.read() as session:
        graph = _load_graph(session, question, identity)
    already_fitted = len(transforms)
    views = build_views(graph, transforms)
    # A graph from an earlier release lacks the transforms of any view that came since.
    if len(transforms) > already_fitted:
        with lease.write() as (session, _):
            stored = safetensors.torch.save(transforms)
            session.merge(
                Encoding(graph_key=question.graph_key, text_encoder=identity, transforms=stored)
            )
            if not encoding:
                jobs.note_encoded(session, session.get_one(Question, question.key))
    return EncodedGraph(graph, views, transforms, identity)


def class_vectors(lease: Lease, texts: list[str], graph: EncodedGraph, models: Models) -> Tensor:
    """One row for each class's text. It is zeros if the graph's own encoder is no longer in use."""
    hashes = [text_hash(text) for text in texts]
    own = select(ClassVector.text_hash, ClassVector.vector).filter_by(
        question_key=lease.job.question_key
    )
    with lease.database.read() as session:
        vectors = dict(session.execute(own).all())
    missing = {key: text for key, text in zip(hashes, texts, strict=True) if key not in vectors}
    if missing and (encoder := models.text_encoder.acting_as(graph.text_encoder)):
        encoded = encoder.encode(list(missing.values())).numpy().astype(VECTOR_TYPE)
        with lease.write() as (session, job):
            for key, vector in zip(missing, encoded, strict=True):
                vectors[key] = vector.tobytes()
                session.merge(
                    ClassVector(question_key=job.question_key, text_hash=key, vector=vectors[key])
                )
    zeros = np.zeros(graph.views.text_vectors.shape[1], VECTOR_TYPE).tobytes()
    return unpacked([vectors.get(key, zeros) for key in hashes])


def _load_graph(session: Session, question: Question, text_encoder: str) -> Graph:
    nodes = session.execute(
        select(Node.text, Node.features, TextVector.vector)
        .join(TextVector, TextVector.text_hash == Node.text_hash)
        .where(Node.graph_key == question.graph_key, TextVector.text_encoder == text_encoder)
        .order_by(Node.number)
    ).all()
    if not nodes:
        raise LeaseLost  # The graph has just been deleted.
    assert len(nodes) == question.graph.node_count
    edge_index, edge_weight = _load_edges(session, question.graph_key)
    return Graph(
        texts=[node.text for node in nodes],
        text_vectors=unpacked([node.vector for node in nodes]),
        edge_index=edge_index,
        edge_weight=edge_weight,
        features=[node.features or {} for node in nodes],
        directed=question.config["directed"],
    )


def _load_edges(session: Session, graph_key: int) -> tuple[Tensor, Tensor]:
    query = select(Edge.source, Edge.target, Edge.weight).filter_by(graph_key=graph_key)
    query = query.order_by(Edge.number).execution_options(yield_per=CHUNK_ROWS)
    rows = map(tuple, session.connection().execute(query))
    edges = torch.from_numpy(np.fromiter(rows, np.dtype((np.float64, 3))))
    return edges[:, :2].long().T.contiguous(), edges[:, 2]
