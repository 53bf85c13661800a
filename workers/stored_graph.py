"""Reading a whole graph into tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from sqlalchemy import ColumnElement, Select, func, literal, select, true
from sqlalchemy.orm import Session
from torch import Tensor

from sitgraph.app import tables
from sitgraph.app.storage.bulk import CHUNK_ROWS
from sitgraph.app.tables import Edge, Membership, Node, Question, TextVector
from sitgraph.workers.numbering import Numbering
from sitgraph_core.graph import Features, Graph, Groups
from sitgraph_core.progress import Progress

_NO_FEATURES: Features = {}


@dataclass
class StoredNodes:
    """By column, since a million rows would leave a gigabyte of holes in the heap."""

    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    text_versions: list[int] = field(default_factory=list)
    features: list[Features] = field(default_factory=list)
    vectors: bytearray = field(default_factory=bytearray)
    # The rows of `with_vectors` that have none.
    unencoded: list[Any] = field(default_factory=list)

    def add(self, rows: Sequence[Any]) -> None:
        numbers, texts, text_versions, features, vectors = zip(*rows, strict=True)
        self.numbers += numbers
        self.texts += texts
        self.text_versions += text_versions
        self.features += (own or _NO_FEATURES for own in features)
        self.vectors += b"".join(filter(None, vectors))
        self.unencoded += (row for row, vector in zip(rows, vectors, strict=True) if not vector)

    def text_vectors(self, made: list[bytes]) -> Tensor:
        """In half precision, as they are stored. `made` are those of the `unencoded`."""
        self.vectors += b"".join(made)
        vectors = torch.frombuffer(self.vectors, dtype=torch.half).view(len(self.numbers), -1)
        if not made:
            return vectors
        is_late = np.isin(self.numbers, [row.number for row in self.unencoded])
        return vectors[torch.from_numpy(is_late.argsort(kind="stable").argsort())]


@dataclass(frozen=True)
class StoredGraph:
    question: Question
    graph: tables.Graph
    nodes: StoredNodes
    edges: Tensor
    memberships: Tensor

    @classmethod
    def read(
        cls,
        session: Session,
        question: Question,
        text_encoder: str,
        progress: Progress,
        only: ColumnElement[bool] | None = None,
    ) -> StoredGraph:
        def parts(query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[Any]]:
            rows = session.connection().execute(query.execution_options(yield_per=CHUNK_ROWS))
            for part in rows.partitions():
                progress.advance("loading")
                yield part

        def numbers(query: Select[*tuple[Any, ...]]) -> Tensor:
            cells = chain.from_iterable(chain.from_iterable(parts(query)))
            return torch.from_numpy(np.fromiter(cells, np.float64)).view(
                -1, len(query.selected_columns)
            )

        key, nodes = question.graph_key, StoredNodes()
        own = with_vectors(text_encoder).where(
            Node.graph_key == key, true() if only is None else only
        )
        for part in parts(own.order_by(Node.number)):
            nodes.add(part)
        edges = select(Edge.source, Edge.target, Edge.kind, Edge.weight).filter_by(graph_key=key)
        group = func.dense_rank().over(order_by=(Membership.name, Membership.kind)) - 1
        memberships = select(Membership.node, group, Membership.kind).where(
            Membership.graph_key == key, literal(not question.is_link)
        )
        return cls(
            question,
            session.get_one(tables.Graph, key),
            nodes,
            numbers(edges.order_by(Edge.number)),
            numbers(memberships.order_by(Membership.name, Membership.kind, Membership.node)).long(),
        )

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(torch.tensor(self.nodes.numbers))

    def tensors(self, made: list[bytes]) -> Graph:
        """`made` are the vectors of the nodes that had none. Call it once."""
        config, rows = self.question.config, torch.full((self.graph.numbered,), -1)
        rows[self.numbering.numbers] = torch.arange(len(self.nodes.numbers))
        ends = rows[self.edges[:, :2].long().T]
        kept = (ends >= 0).all(dim=0)
        members, groups, kinds = self.memberships[rows[self.memberships[:, 0]] >= 0].T
        return Graph(
            texts=self.nodes.texts,
            text_vectors=self.nodes.text_vectors(made),
            edge_index=ends[:, kept].contiguous(),
            edge_weight=self.edges[kept, 3],
            features=self.nodes.features,
            directed=config["directed"],
            kinds=self.graph.kinds,
            edge_kind=self.edges[kept, 2].byte(),
            groups=Groups(rows[members], groups.contiguous(), kinds.contiguous())
            if len(members)
            else None,
            similar_text=False if self.question.is_link else config.get("similar_text"),
        )


def with_vectors(text_encoder: str) -> Select[*tuple[Any, ...]]:
    encoded = (TextVector.text_hash == Node.text_hash) & (TextVector.text_encoder == text_encoder)
    columns = Node.number, Node.text, Node.text_version, Node.features, TextVector.vector
    return select(*columns).select_from(Node).outerjoin(TextVector, encoded)
