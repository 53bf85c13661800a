"""One graph, as one of its questions sees it. Each method is a route of the API."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from operator import itemgetter
from time import monotonic, sleep
from typing import Any, Literal, Unpack

from sitgraph_client import exports, records, replies
from sitgraph_client.address import segment
from sitgraph_client.connection import Connection
from sitgraph_client.errors import JobFailed, WaitTimeout
from sitgraph_client.feed import FeedReader
from sitgraph_client.forms import form_of, is_networkx
from sitgraph_client.options import (
    AddOptions,
    ClassChange,
    CountFilter,
    ExportFilter,
    Ids,
    Labels,
    NodeFilter,
    PredictionFilter,
    PseudoLabelFilter,
    Table,
)
from sitgraph_client.progress import ProgressBar
from sitgraph_client.values import listed, present

_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.02, 0.5
_IDS_PER_URL = 20


class Graph:
    def __init__(self, connection: Connection, id: str, question: str | None = None) -> None:
        self._connection, self.id, self.question = connection, id, question
        self._path, self._is_loading = f"/graphs/{segment(id)}", False

    def __repr__(self) -> str:
        return f"Graph(id={self.id!r}, question={self.question!r})"

    def _request(self, method: str, route: str = "", body: Any = None, /, **query: Any) -> Any:
        return self._connection.request(method, self._path + route, body, self._asking(query))

    def _items(self, route: str, /, **query: Any) -> Iterator[Any]:
        return self._connection.items(self._path + route, self._asking(query))

    def _picked(self, route: str, ids: Ids | None, /, **query: Any) -> Iterator[Any]:
        """All without `ids`. A URL holds only so many."""
        if ids is None:
            yield from self._items(route, **query)
            return
        chosen = list(dict.fromkeys(listed(ids)))
        for start in range(0, len(chosen), _IDS_PER_URL):
            yield from self._items(route, id=chosen[start : start + _IDS_PER_URL], **query)

    def _of_node(self, node: str | int, route: str) -> Any:
        query = self._asking({"graph": self.id})
        return self._connection.request("GET", f"/nodes/{segment(node)}{route}", query=query)

    def _asking(self, query: Mapping[str, Any]) -> dict[str, Any]:
        return {**query, "question": self.question}

    # State

    def state(self) -> replies.GraphState:
        return self._request("GET")

    def watch(
        self, timeout: float | None = None, *, poll_seconds: float = _LAST_POLL_SECONDS
    ) -> Iterator[replies.GraphState]:
        """The state, again and again until it is not busy. Then its `error` is raised, if any."""
        start, pause = monotonic(), _FIRST_POLL_SECONDS
        while (state := self.state())["busy"]:
            yield state
            if timeout is not None and monotonic() - start >= timeout:
                raise WaitTimeout(f"The graph is still busy after {timeout:g} s. Its work goes on.")
            sleep(pause := min(1.2 * pause, poll_seconds))
        if state["error"]:
            raise JobFailed(state["error"])
        # Somebody's label may have cleared the error of our load since.
        was_loading, self._is_loading = self._is_loading, False
        if was_loading and (problems := self.report()["problems"]):
            raise JobFailed(problems[0])
        yield state

    def wait(self, timeout: float | None = None, *, progress: bool = True) -> replies.GraphState:
        """Until all accepted work is published. The progress bar goes to standard error."""
        with ProgressBar() as bar:
            for state in self.watch(timeout):
                if progress and state["jobs"]:
                    bar.show(state["jobs"][0])
        return state

    def report(self) -> replies.Report:
        """On the upload, or on what was last added."""
        return self._request("GET", "/report")

    def rename(self, name: str) -> replies.GraphState:
        return self._request("PATCH", "", {"name": name})

    # Nodes and edges

    def add(self, nodes: Table | None = None, **options: Unpack[AddOptions]) -> replies.NodesStored:
        """Upsert by id. Large files load as a job: then the counts are 0, and `report` has them."""
        stored: replies.NodesStored = self._send(nodes, options, dry_run=None)
        self._is_loading |= stored["loading"]
        return stored

    def dry_run(self, nodes: Table | None = None, **options: Unpack[AddOptions]) -> replies.Report:
        """What `add` would find. Nothing is stored."""
        return self._send(nodes, options, dry_run=True)

    def _send(self, nodes: Table | None, options: AddOptions, dry_run: bool | None) -> Any:
        directed = is_networkx(nodes) and self.state()["config"]["directed"]
        with form_of(nodes, options, directed=directed, upserting=True) as form:
            # A stream's batch may be empty, which only JSON can say.
            return self._request("POST", "/nodes", form if form.files else {}, dry_run=dry_run)

    def nodes(
        self, ids: Ids | None = None, **filters: Unpack[NodeFilter]
    ) -> Iterator[replies.NodeState]:
        return self._picked("/nodes", ids, **filters)

    def count_nodes(self, **filters: Unpack[NodeFilter]) -> int:
        return self._request("GET", "/nodes/count", **filters)["count"]

    def metadata_columns(self) -> list[replies.MetadataColumn]:
        return self._request("GET", "/metadata")["items"]

    def edges(self, node: str | None = None) -> Iterator[replies.EdgeState]:
        return self._items("/edges", node=node)

    # Predictions

    def prediction(self, node: str | int) -> replies.NodePrediction:
        return self._of_node(node, "/prediction")

    def predictions(
        self, ids: Ids | None = None, **filters: Unpack[PredictionFilter]
    ) -> Iterator[replies.PredictionWithText]:
        """By default in the order of the upload. They have their `text` if you ask for it."""
        found = self._picked("/predictions", ids, **filters)
        if ids is None or (order := filters.get("order")) in (None, "upload"):
            return found
        # Many ids take several requests, and each is ordered on its own.
        return iter(sorted(found, key=itemgetter("confidence"), reverse=order == "most_confident"))

    def count_predictions(self, **filters: Unpack[CountFilter]) -> int:
        return self._request("GET", "/predictions/count", **filters)["count"]

    def flagged(
        self, label: str | Iterable[str], /, *others: str, min_confidence: float | None = None
    ) -> list[replies.PredictionWithText]:
        """What the model puts in these classes and no expert has labelled, the surest first."""
        found = {
            prediction["node"]: prediction
            for each in (*listed(label), *others)
            for prediction in self.predictions(
                label=each, source="unlabelled", min_confidence=min_confidence, text=True
            )
        }
        return sorted(found.values(), key=lambda prediction: -prediction["confidence"])

    def score(
        self,
        text: str,
        *,
        neighbours: str | Iterable[str | Mapping[str, Any]] = (),
        features: Mapping[str, Any] | Sequence[float] | None = None,
        groups: Mapping[str, str | Sequence[str]] | None = None,
    ) -> replies.Score:
        """The prediction that a new node would get. Nothing is stored."""
        body = present(text=text, neighbours=listed(neighbours), features=features, groups=groups)
        return self._request("POST", "/score", body)

    def explain(self, node: str | int) -> replies.Explanation:
        return self._of_node(node, "/explanation")

    def history(self, node: str | int) -> replies.NodeHistory:
        return self._of_node(node, "/history")

    def feed(
        self,
        cursor: int | None = None,
        *,
        start: Literal["beginning", "now"] = "beginning",
        follow: bool = False,
    ) -> FeedReader:
        """The predictions that changed. With `follow`, it waits for more and never ends."""

        def read(at: int | None) -> replies.Feed:
            return self._request("GET", "/feed", cursor=at, limit=self._connection.page_size)

        if cursor is None and start != "beginning":
            cursor = self._request("GET", "/feed", start=start)["next"]
        return FeedReader(read, cursor, follow)

    def export(
        self,
        target: exports.Target,
        contents: exports.Contents | None = None,
        *,
        format: exports.Format | None = None,
        **filters: Unpack[ExportFilter],
    ) -> None:
        """Write a file, whole or not at all. By default predictions, or as GraphML the graph."""
        format = exports.format_of(target, contents, format)
        route = "export" if format == "graphml" else contents or "predictions"
        with exports.whole(target) as file:
            query = self._asking({**filters, "format": format})
            self._connection.download(f"{self._path}/{route}", query, file)

    # Labels

    def queue(
        self,
        limit: int | None = None,
        *,
        order: Literal["useful", "likely", "random", "audit"] | None = None,
        likely: str | None = None,
    ) -> replies.Queue:
        """What to label next, or with `likely` what most likely has that class."""
        return self._request("GET", "/queue", limit=limit, order=order, **{"class": likely})

    def label(self, labels: Labels, *, new_classes: Iterable[str] = ()) -> replies.Labelled:
        """Classes by node, or dicts with `label` and either `node` or `source` and `target`."""
        body = {"labels": _label_rows(labels), "new_classes": listed(new_classes)}
        return self._request("POST", "/labels", body)

    def withdraw(self, nodes: Ids | Iterable[Mapping[str, str]]) -> replies.Training:
        """A pair is a dict of `source` and `target`. The labels' history stays."""
        subjects = [each if isinstance(each, Mapping) else {"node": each} for each in listed(nodes)]
        return self._request("POST", "/labels/withdraw", {"labels": subjects})

    def labels(
        self, label: str | None = None
    ) -> Iterator[replies.SettledLabel | replies.SettledPairLabel]:
        return self._items("/labels", label=label)

    def label_history(self) -> Iterator[replies.LabelEventState | replies.PairEventState]:
        return self._items("/label-history")

    def pseudo_labels(
        self, **filters: Unpack[PseudoLabelFilter]
    ) -> Iterator[replies.PseudoLabelState | replies.PseudoLabelledPair]:
        return self._items("/pseudo-labels", **filters)

    def suspect_labels(self, limit: int | None = None) -> replies.SuspectLabels:
        return self._request("GET", "/suspect-labels", limit=limit)

    def confirm(self, labels: Labels) -> None:
        """Keep these labels as they stand, so that they are suspect no more."""
        self._request("POST", "/suspect-labels/confirm", {"labels": _label_rows(labels)})

    # Several reviewers

    def require_votes(self, votes: int) -> replies.GraphState:
        return self._request("PATCH", "", {"votes": votes})

    def lease(self, count: int = 5, *, seconds: int | None = None) -> replies.Leases:
        """Hold the next items. Asking again renews them and tops them up; 0 gives them back."""
        return self._request("POST", "/leases", present(count=count, seconds=seconds))

    def vote(self, node: str | int, label: str, *, note: str | None = None) -> replies.Voted:
        return self._request("POST", "/votes", present(node=node, label=label, note=note))

    def skip(self, node: str | int) -> replies.Voted:
        return self._request("POST", "/votes", {"node": node, "answer": "skip"})

    def escalate(self, node: str | int, *, note: str | None = None) -> replies.Voted:
        return self._request("POST", "/votes", present(node=node, answer="escalate", note=note))

    def withdraw_vote(self, node: str | int) -> replies.Training:
        return self._request("POST", "/votes/withdraw", {"node": node})

    def votes(self, node: str | int) -> list[replies.VoteState]:
        return self._request("GET", "/votes", node=node)["items"]

    def adjudications(self) -> Iterator[replies.Adjudication]:
        """Disagreements and escalations."""
        return self._items("/adjudications")

    def adjudicate(self, node: str | int, label: str) -> replies.Training:
        """It is refused if somebody else has settled the node meanwhile."""
        return self._request("POST", "/adjudications", {"node": node, "label": label})

    def reviewers(self) -> list[replies.ReviewerState]:
        return self._request("GET", "/reviewers")["items"]

    # Classes and questions

    def classes(self) -> list[replies.ClassState]:
        return self._request("GET", "/classes")["items"]

    def preview_classes(self, **change: Unpack[ClassChange]) -> replies.ClassesChanged:
        """What `change_classes` would touch."""
        return self._request("POST", "/classes/preview", change)

    def change_classes(self, **change: Unpack[ClassChange]) -> replies.ClassesChanged:
        return self._request("POST", "/classes", change)

    def with_question(self, name: str) -> Graph:
        return Graph(self._connection, self.id, name)

    def add_question(
        self,
        name: str,
        classes: Sequence[str] | None = None,
        *,
        descriptions: Mapping[str, str] | None = None,
        config: replies.Config | None = None,
    ) -> Graph:
        body = present(name=name, classes=classes, descriptions=descriptions, config=config)
        return self.with_question(self._request("POST", "/questions", body)["question"])

    def delete_question(self, name: str) -> None:
        self.with_question(name)._request("DELETE", "/questions")

    # Rounds

    def rounds(
        self, order: Literal["oldest", "newest"] | None = None, *, kept: bool | None = None
    ) -> Iterator[replies.RoundState]:
        return self._items("/rounds", order=order, kept=kept)

    def compare(
        self, before: str = "quick", after: str = "served", limit: int | None = None
    ) -> replies.Comparison:
        """Each is a kept round's id, or `quick`, `served` or `audited`."""
        return self._request("GET", "/comparison", before=before, after=after, limit=limit)

    def start_rounds(
        self, count: int | None = None, config: replies.Config | None = None
    ) -> replies.RoundState:
        """Returns the first."""
        return self._request("POST", "/rounds", present(count=count, config=config))

    def round(self, id: str) -> replies.RoundState:
        return self._connection.request("GET", f"/rounds/{segment(id)}")

    def cancel_round(self, id: str) -> replies.RoundState:
        return self._connection.request("POST", f"/rounds/{segment(id)}/cancel")

    def promote(self, round: str) -> replies.GraphState:
        """Serve a kept round, until `release_pin`."""
        return self._connection.request("POST", f"/rounds/{segment(round)}/promote")

    def pin(
        self, predictions: Literal["served", "quick", "audited"] = "served"
    ) -> replies.GraphState:
        return self._request("PUT", "/pin", {"predictions": predictions})

    def release_pin(self) -> replies.GraphState:
        return self._request("DELETE", "/pin")

    # Removal

    def remove(
        self, nodes: Ids = (), *, edges: Iterable[Sequence[str] | Mapping[str, str]] = ()
    ) -> replies.Deleted:
        """An edge is (source, target), or with its kind as a third. To leave no trace, `erase`."""
        named = [
            edge
            if isinstance(edge, Mapping)
            else dict(zip(("source", "target", "kind"), listed(edge), strict=False))
            for edge in edges
        ]
        return self._request("POST", "/deletions", {"nodes": listed(nodes), "edges": named})

    def erase(
        self,
        nodes: Ids = (),
        *,
        people: Ids = (),
        metadata: Mapping[str, str | int] | None = None,
        before: date | str | None = None,
    ) -> replies.Erased:
        """Remove without trace whatever any of these selects, and learn afresh."""
        body = present(nodes=listed(nodes), people=listed(people), metadata=metadata, before=before)
        return self._request("POST", "/erasures", body)

    def set_retention(self, days: int | None) -> replies.GraphState:
        """Have older nodes erased daily. None keeps them."""
        return self._request("PATCH", "", {"retention_days": days})

    def delete(self) -> None:
        """Erase the whole graph."""
        self._request("DELETE")


class NewGraph(Graph):
    """`created` is the reply to its upload."""

    def __init__(self, connection: Connection, created: replies.GraphCreated) -> None:
        super().__init__(connection, created["id"])
        self.created = created


def _label_rows(labels: Labels) -> list[Any]:
    return listed(records.of_labels(labels) if records.is_by_node(labels) else labels)
