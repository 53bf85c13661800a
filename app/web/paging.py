from typing import Annotated

from fastapi import Query

from sitgraph.app.pages import OrderedPageRequest, PageRequest

Paging = Annotated[PageRequest, Query()]
OrderedPaging = Annotated[OrderedPageRequest, Query()]
