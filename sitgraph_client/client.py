"""The server: uploading graphs and finding them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, Unpack

import httpx

from sitgraph_client.address import is_loopback, segment, server_url
from sitgraph_client.connection import Connection
from sitgraph_client.errors import ApiError, InvalidInput
from sitgraph_client.forms import form_of, is_networkx
from sitgraph_client.graph import Graph, NewGraph
from sitgraph_client.options import Table, UploadOptions
from sitgraph_client.replies import GraphState, Report

_CONNECT_SECONDS, _MAX_NAME_CHARACTERS = 10, 200


class Client:
    """`url` and `token` default to SITGRAPH_URL and SITGRAPH_TOKEN.

    `timeout` is how long the server may stay silent. An httpx client as `http` replaces all three.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 5,
        http: httpx.Client | None = None,
    ) -> None:
        self._connection = Connection(http or _http(url, token, timeout), retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def request(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Any route, with the same retries and errors."""
        return self._connection.request(method, path, body, query)

    def upload(self, nodes: Table, **options: Unpack[UploadOptions]) -> NewGraph:
        """Make a graph, named after its file by default. It learns while you `wait`."""
        return NewGraph(self._connection, self._send(nodes, options, dry_run=None))

    def dry_run(self, nodes: Table, **options: Unpack[UploadOptions]) -> Report:
        """What `upload` would find. Problems are listed, not raised, and nothing is stored."""
        return self._send(nodes, options, dry_run=True)

    def _send(self, nodes: Any, options: UploadOptions, dry_run: bool | None) -> Any:
        config = dict(options.get("config") or {})
        if is_networkx(nodes):
            config.setdefault("directed", nodes.is_directed())
        fields = {**options, "name": options.get("name") or _name_of(nodes), "config": config}
        with form_of(nodes, fields, directed=bool(config.get("directed"))) as form:
            return self.request("POST", "/graphs", form, dry_run=dry_run)

    def graphs(self) -> Iterator[GraphState]:
        """Oldest first."""
        return self._connection.items("/graphs", {})

    def graph(self, id_or_name: str, question: str | None = None) -> Graph:
        """A name serves only while one graph has it."""
        return Graph(self._connection, self._id_of(id_or_name), question)

    def _id_of(self, id_or_name: str) -> str:
        try:
            # With a slash in it, a name could spell another route.
            if id_or_name and "/" not in id_or_name:
                return self.request("GET", f"/graphs/{segment(id_or_name)}")["id"]
        except ApiError as error:
            if error.status != 404:
                raise
        ids = [graph["id"] for graph in self.graphs() if graph["name"] == id_or_name]
        if len(ids) > 1:
            raise InvalidInput(
                f"{len(ids)} graphs are named {id_or_name!r}. Give an id: {', '.join(ids)}."
            )
        if not ids:
            raise ApiError(404, f"No graph has the id or name {id_or_name!r}.")
        return ids[0]


def _http(url: str | None, token: str | None, timeout: float | None) -> httpx.Client:
    address, token = server_url(url), (token or os.environ.get("SITGRAPH_TOKEN", "")).strip()
    if not token:
        raise InvalidInput("There is no token. Set SITGRAPH_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("The token has a character that no token has. Copy it again.")
    return httpx.Client(
        base_url=address,
        headers={"Authorization": f"Bearer {token}"},
        timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        # A proxy would be handed the token, and could not reach this machine's server anyway.
        trust_env=not is_loopback(address),
    )


def _name_of(nodes: Any) -> str:
    first = nodes[0] if isinstance(nodes, list | tuple) and nodes else nodes
    if isinstance(first, str | os.PathLike):
        name = Path(first).name.partition(".")[0]
    else:
        name = str(first.name) if is_networkx(first) else ""
    return "".join(filter(str.isprintable, name)).strip()[:_MAX_NAME_CHARACTERS] or "graph"
