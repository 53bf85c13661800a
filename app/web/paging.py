from typing import Annotated

from fastapi import Query

from sitgraph.app.pages import PageRequest

Paging = Annotated[PageRequest, Query()]
