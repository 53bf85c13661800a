"""The schema. `id` is a string that callers see, `key` an integer for joins.

Within its graph a node is known by its `number`, which is also its row in the core's tensors. A
class is known by its position in its question's `classes`. A `subject` is a node's number, or for
the link task a pair's code (`sitgraph_core.links.pairs`).
"""

from sitgraph.app.tables.access import Change, Receipt, Role, Token
from sitgraph.app.tables.base import Table, now
from sitgraph.app.tables.graphs import (
    ClassVector,
    Edge,
    Encoding,
    Graph,
    Node,
    Question,
    TextVector,
    text_hash,
)
from sitgraph.app.tables.jobs import (
    ERRANDS,
    PENDING,
    Job,
    Kind,
    Lane,
    Query,
    Scoring,
    Shard,
    SharedSetting,
    Status,
    Worker,
)
from sitgraph.app.tables.labels import Audit, AuditItem, Label, LabelEvent, Purpose, Review
from sitgraph.app.tables.rounds import (
    DRIVERS,
    Prediction,
    PredictionSet,
    Pretraining,
    PseudoLabel,
    Round,
)
from sitgraph.app.tables.webhooks import Delivery, Webhook

__all__ = [
    "DRIVERS",
    "ERRANDS",
    "PENDING",
    "Audit",
    "AuditItem",
    "Change",
    "ClassVector",
    "Delivery",
    "Edge",
    "Encoding",
    "Graph",
    "Job",
    "Kind",
    "Label",
    "LabelEvent",
    "Lane",
    "Node",
    "Prediction",
    "PredictionSet",
    "Pretraining",
    "PseudoLabel",
    "Purpose",
    "Query",
    "Question",
    "Receipt",
    "Review",
    "Role",
    "Round",
    "Scoring",
    "Shard",
    "SharedSetting",
    "Status",
    "Table",
    "TextVector",
    "Token",
    "Webhook",
    "Worker",
    "now",
    "text_hash",
]
