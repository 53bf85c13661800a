"""An endpoint's way to the database: it names a role, and gets only what the caller may have."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel
from sqlalchemy.orm import Session

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.changes import service as changes
from sitgraph.app.errors import Forbidden
from sitgraph.app.storage.database import Database
from sitgraph.app.tables import Role
from sitgraph.app.web.idempotency import Repeatable


class Access:
    def __init__(self, request: Request) -> None:
        self.database: Database = request.app.state.database
        self.caller: Caller = request.state.caller
        self.repeatable: Repeatable | None = None
        self._request = request
        self.question: str | None = getattr(request.state, "question", None)

    def require(self, role: Role, deed: str = "This") -> None:
        if not self.caller.may_act_as(role):
            raise Forbidden(
                f"{deed} needs the role `{role}`, and the token has `{self.caller.role}`. "
                "Ask an admin for another."
            )

    def read(self) -> AbstractContextManager[Session]:
        return self._about_question(self.database.read(self.caller.graphs))

    def _writing(self) -> AbstractContextManager[Session]:
        named = self._request.path_params
        line = named.get("graph") or named.get("round")
        return self._about_question(self.database.write(self.caller.graphs, line))

    @contextmanager
    def _about_question(self, opened: AbstractContextManager[Session]) -> Iterator[Session]:
        with opened as session:
            session.info["question"] = self.question
            yield session

    def ask[Result](self, query: Callable[[Session], Result]) -> Result:
        """Queue a query for a worker, or take a lease. Neither lasts, so neither is logged."""
        with self._writing() as session:
            return query(session)

    def write[Reply: BaseModel | None](
        self,
        work: Callable[[Session], Reply],
        details: BaseModel | Mapping[str, Any] | None = None,
        status: int | None = None,
    ) -> Reply:
        """`work`, its entry in the audit log and its receipt, all in one transaction."""
        route = self._request.scope["route"]
        named = {name: id for name, id in self._request.path_params.items() if name != "graph"}
        summary = changes.summary(details) | named
        if self.question:
            summary["question"] = self.question
        with self._writing() as session:
            if self.repeatable:
                self.repeatable.replay_if_done(session)
            reply = work(session)
            if made := getattr(reply, "id", None):
                summary["id"] = made
            changes.record(session, route.name, self.caller, summary)
            if self.repeatable:
                self.repeatable.keep(session, status or route.status_code or 200, reply)
        return reply


def _as(role: Role, *, of_all_graphs: bool = False) -> Any:
    async def access(request: Request) -> Access:
        granted = Access(request)
        granted.require(role)
        if of_all_graphs and granted.caller.graphs is not None:
            raise Forbidden("This needs a token that is not limited to certain graphs.")
        granted.repeatable = await Repeatable.of(request)
        return granted

    return Depends(access)


Viewer = Annotated[Access, _as(Role.VIEWER)]
Reviewer = Annotated[Access, _as(Role.REVIEWER)]
Operator = Annotated[Access, _as(Role.OPERATOR)]
Admin = Annotated[Access, _as(Role.ADMIN)]
ViewerOfAll = Annotated[Access, _as(Role.VIEWER, of_all_graphs=True)]
OperatorOfAll = Annotated[Access, _as(Role.OPERATOR, of_all_graphs=True)]
