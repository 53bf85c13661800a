"""Reading a whole graph into tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from sitgraph_core.graph import Graph, Groups
from sitgraph_core.progress import Progress


@dataclass(frozen=True)
class StoredGraph:
    """Each of `nodes` has a `number`, `text`, `text_version`, `features` and perhaps a `vector`."""

    question: Question
    version: int
    kinds: list[str]
    nodes: list[Any]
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
    ) -> "StoredGraph":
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

        key = question.graph_key
        graph = session.get_one(tables.Graph, key)
        nodes = with_vectors(text_encoder).where(
            Node.graph_key == key, true() if only is None else only
        )
        edges = select(Edge.source, Edge.target, Edge.kind, Edge.weight).filter_by(graph_key=key)
        group = func.dense_rank().over(order_by=(Membership.name, Membership.kind)) - 1
        memberships = select(Membership.node, group, Membership.kind).where(
            Membership.graph_key == key, literal(not question.is_link)
        )
        return cls(
            question,
            graph.version,
            graph.kinds,
            list(chain.from_iterable(parts(nodes.order_by(Node.number)))),
            numbers(edges.order_by(Edge.number)),
            numbers(memberships.order_by(Membership.name, Membership.kind, Membership.node)).long(),
        )

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(torch.tensor([node.number for node in self.nodes]))

    def tensors(self, text_vectors: Tensor) -> Graph:
        numbering, config = self.numbering, self.question.config
        ends = self.edges[:, :2].long().T.contiguous()
        kept = numbering.has(ends).all(dim=0)
        members, groups, kinds = self.memberships[numbering.has(self.memberships[:, 0])].T
        return Graph(
            texts=[node.text for node in self.nodes],
            text_vectors=text_vectors,
            edge_index=numbering.rows(ends[:, kept]),
            edge_weight=self.edges[kept, 3],
            features=[node.features or {} for node in self.nodes],
            directed=config["directed"],
            kinds=self.kinds,
            edge_kind=self.edges[kept, 2].long(),
            groups=Groups(numbering.rows(members), groups.contiguous(), kinds.contiguous())
            if len(members)
            else None,
            similar_text=False if self.question.is_link else config.get("similar_text"),
        )


def with_vectors(text_encoder: str) -> Select[*tuple[Any, ...]]:
    encoded = (TextVector.text_hash == Node.text_hash) & (TextVector.text_encoder == text_encoder)
    columns = Node.number, Node.text, Node.text_version, Node.features, TextVector.vector
    return select(*columns).select_from(Node).outerjoin(TextVector, encoded)
