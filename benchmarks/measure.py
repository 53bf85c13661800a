"""What the benchmarks share: arguments, time and memory, the stock encoder and a table."""

import argparse
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor

from sitgraph.app.demo.dataset import Dataset
from sitgraph_core.config import ModelSettings


def parse_arguments(description: str | None) -> tuple[Dataset, ModelSettings]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="with nodes.csv and edges.csv, fully labelled")
    for setting in ModelSettings.model_fields:
        parser.add_argument(f"--{setting.replace('_', '-')}", default=argparse.SUPPRESS)
    chosen = vars(parser.parse_args())
    return Dataset.read(chosen.pop("folder")), ModelSettings(**chosen)


def environment_of(settings: ModelSettings) -> dict[str, str]:
    chosen = settings.model_dump(exclude_unset=True)
    return {f"SITGRAPH_{name.upper()}": str(value) for name, value in chosen.items()}


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of `repeats`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def stock_encoding(texts: list[str], settings: ModelSettings) -> tuple[Tensor, float]:
    """From sentence-transformers with its defaults, already loaded and warm; and the seconds."""
    model = SentenceTransformer(settings.text_encoder)
    model.encode(texts[:32])
    start = time.perf_counter()
    return torch.from_numpy(model.encode(texts)), time.perf_counter() - start


def peak_bytes(process: psutil.Process) -> int:
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(kilobytes) * 1024


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
