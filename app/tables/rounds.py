"""What models learn, and what they predict."""

from typing import Any

import numpy as np
from sqlalchemy import false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sitgraph.app.tables.base import (
    CLUSTERED,
    FRESH_KEYS,
    LONG,
    Basis,
    Key,
    LongKey,
    PublicId,
    Table,
    owner,
)
from sitgraph.app.tables.jobs import Job


class Round(Table):
    """A job of kind `round`. The columns from `label_count` on are set when it is published.

    `weights` is safetensors, and also holds the round's answers.
    """

    __tablename__ = "rounds"

    key: Mapped[int] = owner("jobs", primary_key=True)
    id: Mapped[PublicId]
    number: Mapped[int]
    config: Mapped[dict[str, Any]]
    following: Mapped[int]
    label_count: Mapped[int | None]
    label_version: Mapped[int | None]
    settled: Mapped[bool | None]
    pseudo_label_counts: Mapped[dict[str, Any] | None]
    text_encoder: Mapped[str | None]
    language_model: Mapped[str | None]
    promoted: Mapped[bool | None]
    reason: Mapped[str | None]
    weights: Mapped[bytes | None] = mapped_column(deferred=True)
    basis: Mapped[Basis]
    graph_version: Mapped[int] = mapped_column(LONG, server_default="0")

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)


class Pretraining(Table):
    """A backbone's weights after its label-free stages, as safetensors."""

    __tablename__ = "pretrainings"

    question_key: Mapped[int] = owner("questions", primary_key=True)
    backbone: Mapped[str] = mapped_column(primary_key=True)
    language_model: Mapped[str]
    weights: Mapped[bytes]
    basis: Mapped[Basis]


class PseudoLabel(Table):
    __tablename__ = "pseudo_labels"
    __table_args__ = CLUSTERED

    round_key: Mapped[int] = owner("rounds", primary_key=True)
    subject: Mapped[LongKey]
    class_number: Mapped[int]
    sit_confidence: Mapped[float]


class PredictionSet(Table):
    """One attempt's predictions. Only a set that is `kept` is whole, and may be read or served.

    Pairs are too many to store, so a set for links holds what scores them: `link_head`, as
    safetensors, and its name.

    It was made from the graph at `graph_version`. Its `local_model`, also safetensors, has since
    scored the nodes that changed up to `scored_version`.
    """

    __tablename__ = "prediction_sets"
    __table_args__ = FRESH_KEYS

    key: Mapped[Key]
    job_key: Mapped[int] = owner("jobs")
    attempt: Mapped[int]
    label_version: Mapped[int]
    round_id: Mapped[str | None]
    size: Mapped[int]
    pseudo_label_count: Mapped[int]
    kept: Mapped[bool] = mapped_column(server_default=false())
    weights: Mapped[dict[str, Any] | None]
    link_model: Mapped[str | None]
    link_head: Mapped[bytes | None]
    graph_version: Mapped[int] = mapped_column(LONG, server_default="0")
    scored_version: Mapped[int] = mapped_column(LONG, server_default="0")
    basis: Mapped[Basis]
    local_model: Mapped[bytes | None] = mapped_column(deferred=True)


class Prediction(Table):
    """`probabilities` is little-endian float32, one for each class.

    `drivers` is a `DRIVERS` record. It and the text's own answer are null in sets from schema 0001.
    A row that stands in until its set has scored the node was `lent_by` a round, or by `quick`.
    """

    __tablename__ = "predictions"
    __table_args__ = CLUSTERED

    set_key: Mapped[int] = owner("prediction_sets", primary_key=True)
    node: Mapped[Key]
    class_number: Mapped[int]
    confidence: Mapped[float]
    sit_confidence: Mapped[float | None]
    is_pseudo_label: Mapped[bool]
    model: Mapped[str]
    probabilities: Mapped[bytes]
    text_class_number: Mapped[int | None]
    text_confidence: Mapped[float | None]
    drivers: Mapped[bytes | None]
    text_version: Mapped[int] = mapped_column(server_default="1")
    lent_by: Mapped[str | None]


DRIVERS = np.dtype(
    [
        ("labels", "<i4", 3),
        ("label_shares", "<f2", 3),
        ("neighbours", "<i4", 3),
        ("neighbour_shares", "<f2", 3),
        ("graph_share", "<f2"),
    ]
)
