"""Nodes as a table, which needs no predictions."""

import json
from typing import Any

from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Fields, Listing
from sitgraph.app.exports.schemas import ExportedNode
from sitgraph.app.files.formulas import POST_COLUMNS
from sitgraph.app.graphs.listing import matching
from sitgraph.app.search.schemas import NodeFilter
from sitgraph.app.tables import Node, Question


def nodes(session: Session, question: Question, sought: NodeFilter) -> Listing[ExportedNode]:
    def item(row: Any) -> ExportedNode:
        return ExportedNode(
            node=row.id,
            text=row.text,
            label=question.class_name(row.class_number),
            created_at=row.created_at,
            metadata=row.metadata,
        )

    def cells(fields: Fields) -> Fields:
        metadata = fields["metadata"]
        return fields | {"metadata": json.dumps(metadata, ensure_ascii=False) if metadata else None}

    query = matching(session, question, sought).add_columns(
        Node.id, Node.text, Node.created_at, Node.metadata_.label("metadata")
    )
    return Listing(query, Node.number, item, POST_COLUMNS, cells)
