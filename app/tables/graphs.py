"""A graph's content, and the question that is asked of it."""

import hashlib
from datetime import datetime
from typing import Any

from sqlalchemy import Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sitgraph.app.tables.base import (
    CLUSTERED,
    FRESH_KEYS,
    CreatedAt,
    Key,
    PublicId,
    Table,
    owner,
)


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


class Graph(Table):
    """`restored_at` tells workers that what they remember of it may no longer hold."""

    __tablename__ = "graphs"
    __table_args__ = FRESH_KEYS

    key: Mapped[Key]
    id: Mapped[PublicId]
    name: Mapped[str]
    node_count: Mapped[int]
    edge_count: Mapped[int]
    created_at: Mapped[CreatedAt]
    restored_at: Mapped[datetime | None]


class Node(Table):
    __tablename__ = "nodes"
    __table_args__ = (Index(None, "id", "graph_key", unique=True),)

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    number: Mapped[Key]
    id: Mapped[str]
    text_hash: Mapped[bytes] = mapped_column(index=True)
    created_at: Mapped[datetime | None]
    features: Mapped[dict[str, Any] | None]
    metadata_: Mapped[dict[str, Any] | None] = mapped_column("metadata")
    text: Mapped[str]


class Edge(Table):
    __tablename__ = "edges"
    __table_args__ = CLUSTERED

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    number: Mapped[Key]
    source: Mapped[int]
    target: Mapped[int]
    weight: Mapped[float]


class TextVector(Table):
    """Shared by every node with this text, in any graph. `vector` is little-endian float16."""

    __tablename__ = "text_vectors"

    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    text_encoder: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class Encoding(Table):
    """Present once all of a graph's text vectors are. `transforms` is safetensors."""

    __tablename__ = "encodings"

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    text_encoder: Mapped[str]
    transforms: Mapped[bytes] = mapped_column(deferred=True)


class Question(Table):
    """What is asked of a graph's nodes. It owns the classes, labels, rounds and predictions.

    `label_version` rises with anything that a model learns from. `candidate_key` is the set of
    predictions that would be served if no operator had a say. `last_turn_at` is when the train lane
    last took up one of its jobs.
    """

    __tablename__ = "questions"
    __table_args__ = FRESH_KEYS

    key: Mapped[Key]
    graph_key: Mapped[int] = owner("graphs")
    classes: Mapped[list[str]]
    descriptions: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    config: Mapped[dict[str, Any]]
    label_version: Mapped[int] = mapped_column(default=0)
    served_key: Mapped[int | None]
    candidate_key: Mapped[int | None]
    pinned: Mapped[bool] = mapped_column(server_default=false())
    error: Mapped[str | None]
    last_turn_at: Mapped[datetime | None]

    graph: Mapped[Graph] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_link(self) -> bool:
        return self.config["task"] == "link"


class ClassVector(Table):
    """The text vector of a class's name and description, in the form of `TextVector`."""

    __tablename__ = "class_vectors"

    question_key: Mapped[int] = owner("questions", primary_key=True)
    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    vector: Mapped[bytes]
