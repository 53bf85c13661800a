"""Where a graph's finished trials are kept, so that an interrupted run loses only one."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from sitgraph.workers.reproduce.plan import Protocol, Trial
from sitgraph_core.config import ModelSettings

Scores = dict[str, float]


@dataclass(frozen=True)
class Result:
    """Scores are in percent. `pseudo_labels` is how many the last round could draw on."""

    scores: Scores
    quick_accuracy: float
    pseudo_labels: int
    pretraining_seconds: float
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def of(cls, out: Path, graph: Path, protocol: Protocol, settings: ModelSettings) -> Folder:
        """Other files, options or models get another folder, so results never mix."""
        digest = hashlib.sha256(f"{version('sitgraph')} {protocol} {settings}".encode())
        for file in (graph / "nodes.csv", graph / "edges.csv"):
            digest.update(file.read_bytes() if file.exists() else b"")
        path = out / "trials" / f"{graph.resolve().name}-{digest.hexdigest()[:12]}"
        path.mkdir(parents=True, exist_ok=True)
        return cls(path)

    def save(self, trial: Trial, result: Result) -> None:
        record = {"trial": asdict(trial), "result": asdict(result)}
        write_whole(self.path / f"{trial}.json", json.dumps(record).encode())

    def results(self) -> dict[Trial, Result]:
        records = [json.loads(file.read_bytes()) for file in sorted(self.path.glob("*.json"))]
        return {Trial(**record["trial"]): Result(**record["result"]) for record in records}


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(content)
    partial.replace(path)
