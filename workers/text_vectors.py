"""Encoding the texts that have no vector yet, in shards."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app.graphs import nodes
from sitgraph.app.storage.bulk import chunks, insert_new_rows
from sitgraph.app.tables import Node, Question, TextVector, text_hash
from sitgraph.workers.leases import Lease
from sitgraph.workers.shards import Declined, Request, share_out
from sitgraph_core.errors import ModelError
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.text_encoder import TextEncoder

VECTOR_TYPE = "<f2"
_CHARACTERS_PER_TOKEN = 5
# So many shards are planned at once, which bounds the memory and what a break in the work costs.
_WINDOW_SHARDS = 64


def unpacked(vectors: list[bytes]) -> Tensor:
    flat = np.frombuffer(bytearray().join(vectors), VECTOR_TYPE)
    return torch.from_numpy(flat).view(len(vectors), -1).float()


def encoder_like(models: Models, identity: str) -> TextEncoder:
    if encoder := models.text_encoder.acting_as(identity):
        return encoder
    raise ModelError(
        f"The graph's texts were encoded by {identity}, and this worker has "
        f"{models.text_encoder.identity}. Set its text encoder back, or upload the graph again."
    )


def completed(nodes: Sequence[Any], models: Models, identity: str) -> list[bytes]:
    """Each node's `vector`, made from its `text` where it has none."""
    texts = [node.text for node in nodes if node.vector is None]
    made = iter(_packed(encoder_like(models, identity), texts) if texts else [])
    return [node.vector or next(made) for node in nodes]


def completed_and_stored(
    lease: Lease, nodes: Sequence[Any], models: Models, identity: str
) -> list[bytes]:
    vectors = completed(nodes, models, identity)
    pairs = zip(nodes, vectors, strict=True)
    if made := {node.text: vector for node, vector in pairs if node.vector is None}:
        with lease.write() as (session, _):
            _store(session, identity, made)
    return vectors


def _store(session: Session, identity: str, vector_by_text: Mapping[str, bytes]) -> None:
    rows = [
        {"text_hash": text_hash(text), "text_encoder": identity, "vector": vector}
        for text, vector in vector_by_text.items()
    ]
    if rows:
        # In the order of the hashes, or two graphs with the same texts could deadlock.
        insert_new_rows(session, TextVector, sorted(rows, key=itemgetter("text_hash")))


def _packed(encoder: TextEncoder, texts: list[str]) -> list[bytes]:
    return [vector.tobytes() for vector in encoder.encode(texts).numpy().astype(VECTOR_TYPE)]


def store_missing_vectors(
    lease: Lease, question: Question, encoder: TextEncoder, shard_size: int, progress: Progress
) -> None:
    def work(request: Request) -> None:
        encode_shard(lease, question, encoder, request, progress)
        lease.give_way()

    progress.advance("encoding")
    known = exists().where(
        TextVector.text_hash == Node.text_hash, TextVector.text_encoder == encoder.identity
    )
    first, length = func.min(Node.number), func.min(func.length(Node.text))
    missing = select(first, length).where(Node.graph_key == question.graph_key, ~known)
    with lease.database.read() as session:
        rows = session.execute(missing.group_by(Node.text_hash).order_by(length, first)).all()
    costs = {
        node: 1 + min(size // _CHARACTERS_PER_TOKEN, encoder.max_tokens) for node, size in rows
    }
    progress.expect(sum(costs.values()))

    for window in chunks(costs, _WINDOW_SHARDS * shard_size):
        with lease.database.read() as session:
            texts = nodes.texts(session, question, window)
        # Texts of like length share a shard, so that it needs little padding.
        tokens = dict(zip(texts, encoder.token_counts(list(texts.values())), strict=True))
        requests = [
            {
                "text_encoder": encoder.identity,
                "nodes": shard,
                "cost": sum(map(costs.__getitem__, shard)),
            }
            for shard in chunks(sorted(tokens, key=lambda node: (-tokens[node], node)), shard_size)
        ]
        share_out(lease, requests, work, progress, "encoding")


def encode_shard(
    lease: Lease, question: Question, own: TextEncoder, request: Request, progress: Progress
) -> None:
    if (encoder := own.acting_as(request["text_encoder"])) is None:
        raise Declined
    with lease.database.read() as session:
        # Sorted, so that a text's batch, and with it its rounding, is the same on any database.
        texts = sorted(nodes.texts(session, question, request["nodes"]).values(), key=text_hash)
    vectors = _packed(encoder, texts) if texts else []
    with lease.write() as (session, _):
        _store(session, encoder.identity, dict(zip(texts, vectors, strict=True)))
    progress.advance("encoding", request["cost"])
