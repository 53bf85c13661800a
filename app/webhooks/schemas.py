from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, HttpUrl

from sitgraph.app.pages import OrderedPageRequest
from sitgraph.app.validation import Input, Name, at_most

_THRESHOLDS = "By class: send `prediction.crossed` when a node's probability crosses this."
_ROUNDS = "Send `round.finished` when a round succeeds, fails or is cancelled."
DeliveryStatus = Literal["waiting", "delivered", "failed"]
Threshold = Annotated[float, Field(gt=0, le=1, strict=True)]


class WebhookCreate(Input):
    url: HttpUrl = Field(examples=["https://hooks.example.org/sitgraph"])
    rounds: bool = Field(default=True, strict=True, description=_ROUNDS)
    thresholds: Annotated[dict[Name, Threshold], at_most("classes", "classes")] = Field(
        default={}, description=_THRESHOLDS, examples=[{"spam": 0.9}]
    )


class _Webhook(BaseModel):
    id: str = Field(examples=["7c2a90d1e4b6f358"])
    rounds: bool = Field(description=_ROUNDS)
    thresholds: dict[str, float] = Field(description=_THRESHOLDS)
    created_at: datetime


class WebhookState(_Webhook):
    url: str


class WebhookCreated(_Webhook):
    # Without the URL, which may hold a secret: a reply is stored for its Idempotency-Key.
    secret: str | None = Field(description="It verifies the signatures, and is shown only once.")


class DeliveriesRequest(OrderedPageRequest):
    status: DeliveryStatus | None = None


class DeliveryState(BaseModel):
    sequence: int
    type: str = Field(examples=["round.finished"])
    data: dict[str, Any]
    status: DeliveryStatus
    attempts: int
    error: str | None = Field(description="Why the latest attempt failed.", examples=[None])
    created_at: datetime
    due_at: datetime | None = Field(description="The next attempt is not before this.")
    delivered_at: datetime | None
