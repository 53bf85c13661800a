"""The server's replies, named as in its /openapi.json, which describes each field.

They are plain dicts, so a newer server's added fields come through. Times are ISO 8601.
"""

from typing import Any, Literal, NotRequired, TypedDict

Source = Literal["expert", "pseudo", "model"]


class Config(TypedDict, total=False):
    backbone: str
    task: Literal["node", "link"]
    rounds: int
    threshold: float
    policy: Literal["guarded", "paper"]
    blend: bool
    promote: Literal["gated", "always", "manual"]
    pool_size: int | None
    drawn_pairs: int
    directed: bool
    similar_text: bool | None
    seed: int


class Training(TypedDict):
    round: str | None
    reason: str | None


class _JobProgress(TypedDict):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    phase: str | None
    progress: float
    seconds_left: float | None
    waiting_for: str | None


class PendingJob(_JobProgress):
    kind: str
    question: str


class Counts(TypedDict):
    nodes: int
    edges: int
    labels: int
    audit_labels: int
    drawn_pairs: int
    waiting: int
    disputed: int
    pseudo_labels: int
    predictions: int


class Drift(TypedDict):
    nodes: int
    unlike: float
    warning: str | None


class GraphState(TypedDict):
    id: str
    name: str
    question: str
    questions: list[str]
    language: str | None
    kinds: list[str]
    retention_days: int | None
    classes: list[str]
    descriptions: dict[str, str]
    config: Config
    votes: int
    busy: bool
    jobs: list[PendingJob]
    error: str | None
    served_round: str | None
    pinned: bool
    weights: dict[str, float] | None
    outdated: bool
    drift: Drift | None
    counts: Counts
    created_at: str


class FileReport(TypedDict):
    field: str
    name: str
    preset: str | None
    directed: bool | None
    columns: dict[str, list[str]]
    candidates: dict[str, list[str]]
    suggestions: dict[str, list[str]]
    metadata: list[str]
    samples: dict[str, list[str]]


class NodePreview(TypedDict):
    id: str
    text: str
    label: str | None
    created_at: str | None
    groups: dict[str, list[str]]
    parents: dict[str, list[str]]


class GroupCounts(TypedDict):
    groups: int
    members: int
    largest: int


class Report(TypedDict):
    files: list[FileReport]
    nodes: int
    known_nodes: int
    replaced_texts: int
    edges: dict[str, int]
    groups: dict[str, GroupCounts]
    classes: dict[str, int]
    isolated_nodes: int
    empty_texts: int
    duplicate_rows: int
    duplicate_ids: int
    duplicate_texts: int
    outside_parents: int
    outside_engagements: int
    tied_labels: int
    problem_count: int
    problems: list[str]
    preview: list[NodePreview]


class GraphCreated(GraphState, Training):
    loading: bool
    report: Report


class NodesStored(Training):
    added: int
    edited: int
    unchanged: int
    edges: int
    loading: bool
    report: Report | None


class Deleted(Training):
    nodes: int
    edges: int


class Erased(Training):
    nodes: int
    engagements: int


class NodeState(TypedDict):
    id: str
    text: str
    label: str | None
    features: dict[str, Any] | None
    metadata: dict[str, Any] | None
    created_at: str | None
    text_version: int
    groups: dict[str, list[str]]


class MetadataColumn(TypedDict):
    name: str
    examples: list[str]


class EdgeState(TypedDict):
    source: str
    target: str
    kind: str
    weight: float


class Answer(TypedDict):
    label: str
    confidence: float


class NodePrediction(Answer):
    node: str
    probabilities: dict[str, float]
    source: Source
    round: str | None
    model: str | None
    sit_confidence: float | None


class PredictionWithText(NodePrediction):
    text: NotRequired[str]


class Score(Answer):
    probabilities: dict[str, float]
    text_alone: Answer
    round: str | None
    model: str


class Driver(TypedDict):
    node: str
    text: str
    label: str
    source: Source
    share: float


class Explanation(TypedDict):
    prediction: NodePrediction
    model_answer: Answer
    text_alone: Answer | None
    graph_share: float
    labelled_nodes: list[Driver]
    neighbours: list[Driver]


class _Served(TypedDict):
    since: str
    label: str | None
    confidence: float | None
    source: Source | None
    model: str | None
    round: str | None
    text_version: int


class FeedItem(_Served):
    node: str


class Feed(TypedDict):
    items: list[FeedItem]
    next: int
    more: bool


class ServedAnswer(_Served):
    until: str | None
    upheld_by: list[str]


class TextVersion(TypedDict):
    version: int
    text: str


class _Event(TypedDict):
    label: str | None
    cause: str
    purpose: str
    actor: str
    created_at: str


class LabelEventState(_Event):
    node: str
    text_version: int


class PairEventState(_Event):
    source: str
    target: str


class NodeHistory(TypedDict):
    node: str
    texts: list[TextVersion]
    served: list[ServedAnswer]
    labels: list[LabelEventState]


class _Settled(TypedDict):
    label: str
    purpose: str
    actor: str
    created_at: str


class SettledLabel(_Settled):
    node: str


class SettledPairLabel(_Settled):
    source: str
    target: str


class PseudoLabelState(TypedDict):
    node: str
    label: str
    sit_confidence: float


class PseudoLabelledPair(TypedDict):
    source: str
    target: str
    label: str
    sit_confidence: float


class QueueItem(TypedDict):
    node: str
    text: str
    metadata: dict[str, Any] | None
    purpose: str
    reason: str


class Queue(TypedDict):
    stale: bool
    items: list[QueueItem]


class Labelled(Training):
    pending: int


class LeasedItem(TypedDict):
    node: str
    text: str
    text_version: int
    metadata: dict[str, Any] | None
    created_at: str | None


class Leases(TypedDict):
    items: list[LeasedItem]
    expires_at: str
    ordered: bool


Standing = Literal["waiting", "disputed", "agreed", "closed"]


class Voted(Training):
    standing: Standing


class VoteState(TypedDict):
    reviewer: str
    answer: Literal["label", "skip", "escalate"]
    label: str | None
    note: str | None
    saw_guess: bool
    standing: Standing
    text_version: int
    created_at: str


class Adjudication(TypedDict):
    node: str
    text: str
    metadata: dict[str, Any] | None
    created_at: str | None
    label: str | None
    votes: list[VoteState]


class ReviewerState(TypedDict):
    name: str
    labels: int
    skips: int
    escalations: int
    seconds: float | None
    compared: int
    agreement: float | None
    overruled: int
    last_at: str


class SuspectLabel(TypedDict):
    node: str
    text: str
    label: str
    probability: float
    suggested: str
    suggested_probability: float


class SuspectLabels(TypedDict):
    stale: bool
    items: list[SuspectLabel]


class ClassState(TypedDict):
    name: str
    description: str | None
    labels: int
    predictions: int


class Touched(TypedDict):
    labels_renamed: int
    labels_merged: int
    labels_reopened: int
    labels_restored: int
    predictions: int
    webhooks: int
    rounds: int


class ClassesChanged(Training):
    classes: list[str]
    descriptions: dict[str, str]
    touched: Touched


class MovedNode(TypedDict):
    node: str
    excerpt: str
    confidence_before: float
    confidence_after: float


class Move(TypedDict):
    before: str
    after: str
    nodes: int
    examples: list[MovedNode]


class Comparison(TypedDict):
    compared: int
    changed: int
    moves: list[Move]


class RoundState(_JobProgress):
    id: str
    graph: str
    question: str
    number: int
    following: int
    config: Config
    labels: int | None
    pseudo_labels: dict[str, int] | None
    settled: bool | None
    kept: bool
    promoted: bool | None
    reason: str | None
    error: str | None
    text_encoder: str | None
    language_model: str | None
    created_at: str
    started_at: str | None
    finished_at: str | None
