"""A typed client for SIT-Graph. It needs httpx alone."""

from sitgraph_client.client import Client
from sitgraph_client.errors import (
    ApiError,
    InvalidInput,
    JobFailed,
    SitGraphError,
    Unreachable,
    WaitTimeout,
)
from sitgraph_client.feed import FeedReader
from sitgraph_client.graph import Graph, NewGraph

__all__ = [
    "ApiError",
    "Client",
    "FeedReader",
    "Graph",
    "InvalidInput",
    "JobFailed",
    "NewGraph",
    "SitGraphError",
    "Unreachable",
    "WaitTimeout",
]
