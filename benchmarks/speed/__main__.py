"""Measure the parts that have no result yet, and rewrite the table in docs/speed.md."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import torch

from benchmarks.speed import core, uploads
from benchmarks.speed.figures import Figure, publish
from benchmarks.tasks import Task, models
from sitgraph.app.jobs.supervisor import WORKER_DEFAULTS

Part = Callable[[], Iterator[Figure]]
_RESULTS = Path("build/speed")
_SMALL, _LARGE = ("cora", "pheme"), "wordnet_nouns"
_DATABASES = ("SQLite", "PostgreSQL")


def _parts(folder: Path) -> dict[str, Part]:
    task = cache(lambda name: Task(folder / name, _RESULTS))

    def on(name: str, measure: Callable[..., Iterator[Figure]], *more: str) -> Part:
        return lambda: measure(task(name), *more)

    graphs, pairs = (*_SMALL, _LARGE), zip(_SMALL, _DATABASES, strict=True)
    return {
        **{f"encoding {name}": on(name, core.encoding) for name in _SMALL},
        "scoring": on(_SMALL[0], core.scoring),
        **{f"quick {name}": on(name, core.quick_model) for name in graphs},
        **{f"upload {name}": on(name, uploads.against_setfit, each) for name, each in pairs},
        **{
            f"upload {_LARGE} {each}": on(_LARGE, uploads.against_encoding, each)
            for each in _DATABASES
        },
        **{f"million {each}": partial(uploads.at_scale, 1_000_000, each) for each in _DATABASES},
        **{f"growth {stress}": partial(uploads.growth, stress) for stress in uploads.STRESSES},
    }


def _hardware() -> str:
    [processor, *_] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    used = models().hardware
    return (
        f"On {os.cpu_count()} cores of an {processor}, with torch {torch.__version__} on "
        f"`{used.device}` in {str(used.dtype).removeprefix('torch.')}"
        + (", and the text encoder in int8." if used.integers else ".")
    )


def main() -> None:
    if not WORKER_DEFAULTS.keys() <= os.environ.keys():
        # torch reads them as it loads, and the peers should have what a worker has.
        sys.exit(subprocess.call(sys.orig_argv, env=WORKER_DEFAULTS | os.environ))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"with {', '.join(_SMALL)} and {_LARGE}")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the parts' names")
    arguments, figures = parser.parse_args(), []
    _RESULTS.mkdir(parents=True, exist_ok=True)
    for name, measure in _parts(arguments.folder).items():
        path = _RESULTS / f"{name}.json"
        if not path.exists() and re.search(arguments.only, name):
            found = []
            for figure in measure():
                print(figure, flush=True)
                found.append(figure)
            path.write_text(json.dumps(found))
        if path.exists():
            figures += [Figure(*row) for row in json.loads(path.read_text())]
    publish(figures, _hardware())


if __name__ == "__main__":
    main()
