from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from sitgraph.app.pages import OrderedPageRequest
from sitgraph.app.validation import Moment


class ChangesRequest(OrderedPageRequest):
    graph: str | None = None
    actor: str | None = None
    action: str | None = None
    since: Moment | None = None


class ChangeState(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    at: datetime
    actor: str = Field(description="The token's name, or `sitgraph`.", examples=["ana"])
    token: str | None = Field(description="Its id. Null for what the service did by itself.")
    action: str = Field(examples=["submit_labels"])
    graph: str | None = Field(examples=["41d0c2f6a9e37b18"])
    details: dict[str, Any] = Field(examples=[{"labels": [{"node": "post-3", "label": "spam"}]}])
    request_id: str | None
