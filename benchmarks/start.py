"""How long `sitgraph --help` takes, beside a Python that does nothing."""

import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import print_table, seconds

RUNS = 21
COMMANDS = {
    "sitgraph --help": [str(Path(sys.executable).with_name("sitgraph")), "--help"],
    "python -c pass": [sys.executable, "-c", "pass"],
}


def median_seconds(command: list[str]) -> float:
    return statistics.median(
        seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        for _ in range(RUNS)
    )


if __name__ == "__main__":
    rows = [[name, f"{median_seconds(command):.3f}"] for name, command in COMMANDS.items()]
    print_table(["Command", "Median seconds"], rows)
