"""One lane's process: `python -m sitgraph.workers LANE`, as the supervisor starts it."""

import gc
import sys
from importlib import import_module

_OBJECTS_BETWEEN_SWEEPS = 100_000

if __name__ == "__main__":
    # The libraries' objects live for ever. Sweeping them would take a third of the time of
    # importing them, and again and again as rows come by the million.
    gc.disable()
    lane = import_module("sitgraph.workers.lane")
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    gc.enable()
    lane.serve(sys.argv[1])
