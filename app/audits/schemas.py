from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from sitgraph.app.pages import PageSize
from sitgraph.app.validation import Input, Name
from sitgraph_core.audit.breakdowns import ConfidenceBand, PrecisionPoint
from sitgraph_core.audit.rates import ClassRates, Rate

MAX_AUDIT_SIZE = 5000


class AuditUpdate(Input):
    size: int = Field(ge=1, le=MAX_AUDIT_SIZE, strict=True, description="Nodes to label, in all.")


class AuditCreate(AuditUpdate):
    size: int = Field(default=200, ge=1, le=MAX_AUDIT_SIZE, strict=True)
    class_name: Name | None = Field(
        default=None,
        alias="class",
        description="Draw most of the sample from this class's predictions.",
        examples=["spam"],
    )


class Period(BaseModel):
    """The audit speaks of the nodes that the graph had when it began, and of no later ones."""

    audited_at: datetime
    first_node_at: datetime | None = Field(description="The earliest `created_at` among them.")
    last_node_at: datetime | None


class AuditState(BaseModel):
    id: str = Field(examples=["c81e728d9d4c2f63"])
    open: bool = Field(description="While it is, nothing learns from its labels.")
    round: str | None = Field(description="The audited round; null for the quick model.")
    served: bool = Field(description="Whether the audited predictions are those being served.")
    focus: str | None = Field(description="The `class` that it was started with.")
    period: Period
    population: int = Field(description="The nodes that it was drawn from.", examples=[343])
    size: int = Field(examples=[200])
    answered: int = Field(examples=[64])
    counted: int = Field(description="The answers before the first unanswered item.", examples=[62])


class AuditItemState(BaseModel):
    node: str = Field(examples=["post-3"])
    probability: float = Field(description="Its chance in each draw.", examples=[0.004])
    draws: int = Field(description="How often it was drawn.", examples=[1])
    label: str | None = Field(examples=["spam"])


class MeasuredRequest(Input):
    predictions: Literal["served", "audited"] | None = Field(
        default=None, description="By default `served` while the audit is open, then `audited`."
    )


class Scope(BaseModel):
    round: str | None = Field(description="The measured round; null for the quick model.")
    served: bool = Field(description="Whether the measured predictions are those being served.")
    audited: bool = Field(description="Whether they are those that the audit was drawn from.")
    labels: int = Field(description="The audit labels that measure them.", examples=[62])


class ErrorRatesRequest(MeasuredRequest):
    metadata: str | None = Field(default=None, description="Split by this column.")
    flagged: str | None = Field(
        default=None, description="Split by whether a neighbour is predicted this class."
    )


class Rates(BaseModel):
    labels: int = Field(description="The audit labels behind these rates.", examples=[62])
    accuracy: Rate
    classes: dict[str, ClassRates]


class GroupRates(Rates):
    value: str | bool | None = Field(description="Null for nodes without the column.")


class ErrorRates(Rates, Scope):
    groups: list[GroupRates] = Field(description="If split, the largest groups first.")


class ConfusionCell(BaseModel):
    predicted: str = Field(examples=["spam"])
    actual: str | None = Field(description="Null for a class now retired.", examples=["benign"])
    labels: int = Field(description="The audit labels in this cell.", examples=[3])
    share: Rate = Field(description="Of the predictions of `predicted`, those that are `actual`.")


class Confusion(Scope):
    cells: list[ConfusionCell] = Field(description="Only those that hold an audit label.")


class Calibration(Scope):
    bands: list[ConfidenceBand] = Field(description="The least sure first.")


class PrecisionCurve(Scope):
    points: list[PrecisionPoint] = Field(description="Up to 20, the surest first.")


class AccuracyCurveRequest(Input):
    limit: PageSize = Field(
        default=100, description="Of more models, so many evenly spread, and the served one."
    )


class AccuracyPoint(BaseModel):
    round: str | None = Field(description="Null for the quick model.")
    round_number: int | None = Field(examples=[2])
    labels: int = Field(description="How many the model learned from.", examples=[40])
    served: bool = Field(description="Whether its predictions are being served.")
    accuracy: Rate


class AccuracyCurve(BaseModel):
    points: list[AccuracyPoint] = Field(description="The oldest model first.")


class _ClassRequest(Input):
    class_name: str = Field(alias="class")
    text_agrees: bool = Field(
        default=False, description="Cover only nodes whose text alone gives the class too."
    )


class PrecisionCurveRequest(MeasuredRequest, _ClassRequest):
    pass


class ThresholdRequest(_ClassRequest):
    precision: float = Field(default=0.95, ge=0.01, le=0.9999)


class ThresholdState(BaseModel):
    label: str = Field(examples=["spam"])
    precision: float = Field(examples=[0.95])
    assurance: float = Field(examples=[0.95])
    text_agrees: bool
    confidence: float | None = Field(
        description="Act on predictions of `label` at or above this.", examples=[0.83]
    )
    covered: int = Field(description="How many those are, without labelled nodes.", examples=[71])
    unaudited: int = Field(
        description="Predictions that reach it, of nodes that came or changed after the audit.",
        examples=[0],
    )
    more_labels: int | None = Field(
        description="Without a threshold: about how many more audit labels one needs. Null if "
        "the precision looks out of reach.",
        examples=[0],
    )
    applies: bool = Field(description="Whether there is a threshold for what is being served.")
    reason: str | None = Field(description="Why not, and what to do.", examples=[None])
    audit: str | None = Field(examples=["c81e728d9d4c2f63"])
    round: str | None = Field(description="The round it belongs to; null for the quick model.")
    period: Period | None
