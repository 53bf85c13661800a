"""From a stored graph to its views: text vectors and transforms are computed once and stored."""

import secrets
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.torch
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer
from torch import Tensor

from sitgraph.app import questions
from sitgraph.app.jobs import service as jobs
from sitgraph.app.tables import ClassVector, Encoding, Question, text_hash
from sitgraph.workers.leases import Lease
from sitgraph.workers.numbering import Numbering
from sitgraph.workers.stored_graph import StoredGraph
from sitgraph.workers.text_vectors import (
    VECTOR_TYPE,
    completed_and_stored,
    encoder_like,
    store_missing_vectors,
    unpacked,
)
from sitgraph_core.errors import ModelError
from sitgraph_core.graph import Graph
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import Views, build_views


@dataclass(frozen=True)
class EncodedGraph:
    """The graph as it was at `version`. `text_versions` has one for each row."""

    graph: Graph
    views: Views
    transforms: Transforms
    text_encoder: str
    basis: str
    version: int
    numbering: Numbering
    text_versions: list[int]

    @cached_property
    def pair_features(self) -> PairFeatures:
        return PairFeatures(self.graph, self.views)


def encode_graph(
    lease: Lease, question: Question, models: Models, shard_size: int, progress: Progress
) -> EncodedGraph:
    """A graph keeps the text encoder that it began with, since its weights rest on that one."""
    encoding = _encoding(lease, question)
    identity = encoding.text_encoder if encoding else models.text_encoder.identity

    def read() -> StoredGraph:
        with lease.database.read() as session:
            stored = StoredGraph.read(session, question, identity, progress)
        if not stored.nodes.numbers:
            raise ModelError("The graph has no nodes left. Add some.")
        return stored

    stored = read() if encoding else None
    if not stored or len(stored.nodes.unencoded) > shard_size:
        store_missing_vectors(lease, question, encoder_like(models, identity), shard_size, progress)
        stored = read()
    graph = stored.tensors(completed_and_stored(lease, stored.nodes.unencoded, models, identity))
    numbering, version = stored.numbering, stored.graph.version
    text_versions = stored.nodes.text_versions
    # It holds a second copy of the edges.
    del stored
    while True:
        progress.advance("fitting")
        transforms, basis = _to_build_on(encoding, version)
        already_fitted = len(transforms)
        views = build_views(graph, transforms, progress)
        if len(transforms) == already_fitted:
            break
        fitted = Encoding(graph_key=question.graph_key, text_encoder=identity, basis=basis)
        if not encoding or encoding.basis != basis:
            fitted.fitted_nodes, fitted.fitted_version = graph.num_nodes, version
        with lease.write() as (session, _):
            if _keep(session, question, encoding, fitted, transforms):
                break
        encoding = _encoding(lease, question)
        if encoding and encoding.text_encoder != identity:
            return encode_graph(lease, question, models, shard_size, progress)
    return EncodedGraph(
        graph, views, transforms, identity, basis, version, numbering, text_versions
    )


def _encoding(lease: Lease, question: Question) -> Encoding | None:
    with lease.database.read() as session:
        return session.get(Encoding, question.graph_key, options=[undefer(Encoding.transforms)])


def _to_build_on(encoding: Encoding | None, version: int) -> tuple[Transforms, str]:
    """Transforms are fitted afresh once as many nodes have changed as they were fitted to."""
    if (
        encoding
        and encoding.transforms
        and version - encoding.fitted_version < encoding.fitted_nodes
    ):
        return Transforms(safetensors.torch.load(encoding.transforms)), encoding.basis
    return Transforms(), secrets.token_hex(8)


def _keep(
    session: Session,
    asked: Question,
    read: Encoding | None,
    new: Encoding,
    transforms: Transforms,
) -> bool:
    """False if another worker has stored its own since they were `read`. Those then count."""
    current = session.get(Encoding, new.graph_key)
    if (current and current.transforms) != (read and read.transforms):
        return False
    new.transforms = safetensors.torch.save(transforms)
    session.merge(new)
    if not read:
        for question in questions.all_of(session, asked.graph):
            jobs.note_encoded(session, question)
    return True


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
