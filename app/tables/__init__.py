"""The schema. `id` is a string that callers see, `key` an integer for joins.

Within its graph a node is known by its `number`, which workers map to a row of their tensors. A
class is known by its position in its question's `classes`. A `subject` is a node's number, or for
the link task a pair's code (`sitgraph_core.links.pairs`).
"""

from sitgraph.app.tables.access import Change, Receipt, Role, Token
from sitgraph.app.tables.base import Table, now
from sitgraph.app.tables.graphs import (
    FIRST_QUESTION,
    PLAIN_KIND,
    ClassVector,
    Edge,
    Encoding,
    Graph,
    Membership,
    Node,
    OldText,
    Question,
    TextVector,
    changed_since,
    text_hash,
)
from sitgraph.app.tables.history import Serving, Tenure
from sitgraph.app.tables.jobs import (
    ERRANDS,
    PENDING,
    Job,
    Kind,
    Lane,
    Load,
    LoadPart,
    Query,
    Scoring,
    Shard,
    SharedSetting,
    Status,
    Worker,
)
from sitgraph.app.tables.labels import (
    Audit,
    AuditItem,
    Cause,
    Label,
    LabelEvent,
    Purpose,
    Reopened,
    Review,
)
from sitgraph.app.tables.rounds import (
    DRIVERS,
    Prediction,
    PredictionSet,
    Pretraining,
    PseudoLabel,
    Round,
)
from sitgraph.app.tables.votes import Answer, ItemLease, Standing, Vote
from sitgraph.app.tables.webhooks import Delivery, Webhook

__all__ = [
    "DRIVERS",
    "ERRANDS",
    "FIRST_QUESTION",
    "PENDING",
    "PLAIN_KIND",
    "Answer",
    "Audit",
    "AuditItem",
    "Cause",
    "Change",
    "ClassVector",
    "Delivery",
    "Edge",
    "Encoding",
    "Graph",
    "ItemLease",
    "Job",
    "Kind",
    "Label",
    "LabelEvent",
    "Lane",
    "Load",
    "LoadPart",
    "Membership",
    "Node",
    "OldText",
    "Prediction",
    "PredictionSet",
    "Pretraining",
    "PseudoLabel",
    "Purpose",
    "Query",
    "Question",
    "Receipt",
    "Reopened",
    "Review",
    "Role",
    "Round",
    "Scoring",
    "Serving",
    "Shard",
    "SharedSetting",
    "Standing",
    "Status",
    "Table",
    "Tenure",
    "TextVector",
    "Token",
    "Vote",
    "Webhook",
    "Worker",
    "changed_since",
    "now",
    "text_hash",
]
