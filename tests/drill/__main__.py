"""Break a throwaway deployment again and again, and check that it loses nothing."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from tests.drill.faults import FAULTS
from tests.drill.run import drill
from tests.servers import NotInstalled


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.drill", description=__doc__)
    parser.add_argument("--faults", type=int, default=9 * len(FAULTS), help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="for the order of the faults")
    arguments = parser.parse_args()
    if arguments.faults < 1:
        parser.error("--faults must be at least 1")
    # An operator's own settings must not reach the drill's processes.
    for name in [name for name in os.environ if name.startswith("SITGRAPH_")]:
        del os.environ[name]
    # An exception, so that every process is thawed and stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The drill was stopped."))

    folder = Path(tempfile.mkdtemp(prefix="sitgraph-drill-"))
    print(f"The logs are in {folder}, and stay there unless the drill passes.", flush=True)
    try:
        report = drill(folder, arguments.faults, arguments.seed)
    except NotInstalled as missing:
        shutil.rmtree(folder)
        sys.exit(f"The drill needs PostgreSQL and Redis: {missing}.")
    print(f"\n{report}")
    if report.violations:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
