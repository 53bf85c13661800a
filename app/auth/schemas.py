from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from sitgraph.app.tables import Role
from sitgraph.app.validation import Input, Moment, Name

_GRAPHS = "The ids of the graphs that it is limited to; null for all."


class TokenCreate(Input):
    name: Name = Field(
        description="Whose it is. Labels and the audit log show it.", examples=["ana"]
    )
    role: Role = Field(examples=["reviewer"])
    graphs: list[Name] | None = Field(
        default=None, min_length=1, max_length=1000, description=_GRAPHS, examples=[None]
    )
    expires_at: Moment | None = Field(default=None, description="Null for never.", examples=[None])


class Caller(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str = Field(description="The token's.", examples=["5d41402abc4b2a76"])
    name: str = Field(examples=["ana"])
    role: Role
    graphs: list[str] | None = Field(description=_GRAPHS)
    expires_at: datetime | None

    def may_act_as(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)


class TokenState(Caller):
    created_at: datetime
    revoked_at: datetime | None


class TokenCreated(TokenState):
    secret: str | None = Field(description="The bearer token. It is shown only this once.")
