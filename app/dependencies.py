"""What endpoints ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Query, Request

from sitgraph.app.database import Database
from sitgraph.app.pages import PageRequest


async def _database(request: Request) -> Database:
    return request.app.state.database


Db = Annotated[Database, Depends(_database)]
Paging = Annotated[PageRequest, Query()]
