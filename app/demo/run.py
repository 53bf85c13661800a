"""Start a service, upload a graph with few labels, and show what each round makes of it."""

import sys
import tempfile
from pathlib import Path

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from sitgraph.app.demo.dataset import SHIPPED, Dataset
from sitgraph.app.local_service import local_service, sign_in_link
from sitgraph.app.terminal import terminal
from sitgraph_client import Graph
from sitgraph_core.config import Config

_MIN_LABELS_PER_CLASS = 5
# The limit guards a server against strangers, and this one hears only from the demo.
_SETTINGS = {"SITGRAPH_MAX_BODY_BYTES": str(2**40)}


def run_demo(folder: Path | None) -> None:
    data = Dataset.read(folder or SHIPPED)
    labelled = data.sample(_MIN_LABELS_PER_CLASS, seed=0)
    name = data.name if folder else "A town forum (synthetic and model-labelled)"
    terminal.print(f"{name}: {len(data.nodes)} nodes, {len(data.edges)} edges.")
    terminal.print(f"The service sees {len(labelled)} labels; accuracy is measured on the rest.")
    terminal.print("The first run downloads the two models.\n")

    with tempfile.TemporaryDirectory() as home, local_service(Path(home), _SETTINGS) as service:
        # Asking for one round at a time leaves time to score each before the next replaces it.
        created = service.api.request("POST", "/graphs", data.upload(labelled, {"rounds": 0}))
        graph = service.api.graph(created["id"])

        def accuracy() -> str:
            return f"accuracy {data.accuracy(service.predictions(graph.id)):.1%}"

        _follow(graph, "Quick model")
        terminal.print(f"Quick model  {accuracy()}")
        for number in range(1, Config().rounds + 1):
            started = graph.start_rounds(1)["id"]
            _follow(graph, f"Round {number}")
            result = graph.round(started)
            counts = result["pseudo_labels"] or {}
            taken = ", ".join(f"{count} {name}" for name, count in counts.items())
            terminal.print(
                f"Round {number}      {accuracy()}  "
                f"pseudo-labels: {taken}. {result['reason'] or ''}".rstrip()
            )
        if sys.stdin.isatty() and sys.stdout.isatty():
            terminal.print(f"\nOpen the console at {sign_in_link(Path(home))}")
            terminal.print(f"Token: {service.token}\nGraph: {graph.id}\nPress Enter to stop.")
            sys.stdin.readline()
        else:
            terminal.print(
                f"\nThe console was at {service.client.base_url}/. In a terminal, the demo waits "
                "for you to open it; `sitgraph serve` keeps one running."
            )


def _follow(graph: Graph, title: str) -> None:
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    with Progress(*columns, TextColumn("{task.fields[note]}"), console=terminal) as bars:
        bar = bars.add_task(f"{title:11}", total=1, note="starting")
        for state in graph.watch():
            for job in state["jobs"][:1]:
                left = "" if job["seconds_left"] is None else f", {job['seconds_left']:.0f} s left"
                bars.update(
                    bar, completed=job["progress"], note=(job["phase"] or "starting") + left
                )
        bars.update(bar, completed=1, note="")
