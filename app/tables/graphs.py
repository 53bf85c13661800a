"""A graph's content, and the question that is asked of it."""

import hashlib
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Index, SQLColumnExpression, false, literal_column, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sitgraph.app.tables.base import (
    CLUSTERED,
    FRESH_KEYS,
    LONG,
    Basis,
    CreatedAt,
    Key,
    PublicId,
    Table,
    owner,
)

PLAIN_KIND = "link"
FIRST_QUESTION = "default"
_HAS_CHANGED = text("version > 0")


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


class Graph(Table):
    """`version` rises by one for each node that comes, changes or goes after the upload.

    `numbered` is how many numbers its nodes have taken, of which none is used twice. `kinds` names
    its kinds of edges and groups. `report` is what its latest load found, and `file_options` are
    the columns that have been named for its nodes. `restored_at` tells workers that what they
    remember of it may no longer hold.
    """

    __tablename__ = "graphs"
    __table_args__ = FRESH_KEYS

    key: Mapped[Key]
    id: Mapped[PublicId]
    name: Mapped[str]
    node_count: Mapped[int]
    edge_count: Mapped[int]
    created_at: Mapped[CreatedAt]
    restored_at: Mapped[datetime | None]
    numbered: Mapped[int] = mapped_column(server_default="0")
    version: Mapped[int] = mapped_column(LONG, server_default="0")
    deleted_version: Mapped[int] = mapped_column(LONG, server_default="0")
    erased_version: Mapped[int] = mapped_column(LONG, server_default="0")
    kinds: Mapped[list[str]] = mapped_column(server_default=f'["{PLAIN_KIND}"]')
    language: Mapped[str | None]
    report: Mapped[dict[str, Any] | None]
    file_options: Mapped[dict[str, Any] | None]
    retention_days: Mapped[int | None]
    retention_run_at: Mapped[datetime | None]


class Node(Table):
    """`version` is the graph's when it last needed scoring. The upload's have no `added_at`."""

    __tablename__ = "nodes"
    __table_args__ = (
        Index(None, "id", "graph_key", unique=True),
        Index(
            None, "graph_key", "version", sqlite_where=_HAS_CHANGED, postgresql_where=_HAS_CHANGED
        ),
    )

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    number: Mapped[Key]
    id: Mapped[str]
    text_hash: Mapped[bytes] = mapped_column(index=True)
    created_at: Mapped[datetime | None]
    features: Mapped[dict[str, Any] | None]
    metadata_: Mapped[dict[str, Any] | None] = mapped_column("metadata")
    text: Mapped[str]
    text_version: Mapped[int] = mapped_column(server_default="1")
    version: Mapped[int] = mapped_column(LONG, server_default="0")
    added_at: Mapped[datetime | None]


def changed_since(version: int) -> ColumnElement[bool]:
    # Spelt out, or no database would know that the partial index applies.
    return (Node.version > version) & (Node.version > literal_column("0"))


class OldText(Table):
    """What a node said before an edit, which an appeal may be about."""

    __tablename__ = "old_texts"

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    node: Mapped[Key]
    text_version: Mapped[Key]
    text: Mapped[str]


class Edge(Table):
    """`kind` is a position in the graph's `kinds`."""

    __tablename__ = "edges"
    __table_args__ = (
        Index(None, "graph_key", "source"),
        Index(None, "graph_key", "target"),
        CLUSTERED,
    )

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    number: Mapped[Key]
    source: Mapped[int]
    target: Mapped[int]
    weight: Mapped[float]
    kind: Mapped[int] = mapped_column(server_default="0")


class Membership(Table):
    """A node's place in a group, such as an author's posts, which stands for all edges among them.

    The group of an `awaited` name is the replies to a node that has not come. If it does, they
    become edges to it.
    """

    __tablename__ = "memberships"
    __table_args__ = (Index(None, "graph_key", "node"), CLUSTERED)

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Key]
    node: Mapped[Key]
    awaited: Mapped[bool] = mapped_column(server_default=false())


class TextVector(Table):
    """Shared by every node with this text, in any graph. `vector` is little-endian float16."""

    __tablename__ = "text_vectors"

    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    text_encoder: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class Encoding(Table):
    """Present once the text vectors of a graph's upload are. `transforms` is safetensors.

    Weights mean something only in the transforms that they were trained in, which `basis` names.
    They were fitted to `fitted_nodes` nodes, at the graph's `fitted_version`.
    """

    __tablename__ = "encodings"

    graph_key: Mapped[int] = owner("graphs", primary_key=True)
    text_encoder: Mapped[str]
    transforms: Mapped[bytes] = mapped_column(deferred=True)
    basis: Mapped[Basis]
    fitted_nodes: Mapped[int] = mapped_column(server_default="0")
    fitted_version: Mapped[int] = mapped_column(LONG, server_default="0")


class Question(Table):
    """What is asked of a graph's nodes. It owns the classes, labels, rounds and predictions.

    `label_version` rises with anything that a model learns from. `candidate_key` is the set of
    predictions that would be served if no operator had a say. `last_turn_at` is when the train lane
    last took up one of its jobs. `drift` is how the newest nodes compare with the labelled ones.
    It takes so many `votes` to settle a label.
    """

    __tablename__ = "questions"
    __table_args__ = (Index(None, "graph_key", "name", unique=True), FRESH_KEYS)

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
    name: Mapped[str] = mapped_column(server_default=FIRST_QUESTION)
    drift: Mapped[dict[str, Any] | None]
    votes: Mapped[int] = mapped_column(server_default="1")

    graph: Mapped[Graph] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_link(self) -> bool:
        return self.config["task"] == "link"

    def class_name(self, number: int | None) -> str | None:
        """None for no class, which an audit's arrays write as a negative number."""
        return None if number is None or number < 0 else self.classes[number]


def is_node(question: Question, number: SQLColumnExpression[int]) -> ColumnElement[bool]:
    """Joins the nodes to a column of their numbers."""
    return (Node.graph_key == question.graph_key) & (Node.number == number)


class ClassVector(Table):
    """The text vector of a class's name and description, in the form of `TextVector`."""

    __tablename__ = "class_vectors"

    question_key: Mapped[int] = owner("questions", primary_key=True)
    text_hash: Mapped[bytes] = mapped_column(primary_key=True)
    vector: Mapped[bytes]
