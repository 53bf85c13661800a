"""What the service told its clients, to hold against the database at the end."""

from collections import defaultdict
from dataclasses import dataclass, field

# The upload labels the nodes before these, and nobody those after them.
LABELLED_NODES = range(9, 45)


@dataclass
class Ledger:
    """Many threads write to it, each by one atomic step."""

    # By graph and node: the labels that were acknowledged, in order.
    labels: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    # The round of each whole export, or None for the quick model.
    exports: list[str | None] = field(default_factory=list)
    # The round and message id of each webhook.
    messages: list[tuple[str, str]] = field(default_factory=list)
    # Why each request was sent again.
    retries: list[str] = field(default_factory=list)
    bad_replies: list[str] = field(default_factory=list)
    bad_exports: list[str] = field(default_factory=list)
