"""One lane of the embedded worker: `python -m sitgraph.workers.embedded LANE`."""

import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

import torch
import transformers

from sitgraph.app.database import Database
from sitgraph.app.settings import Settings
from sitgraph.app.tables import Lane
from sitgraph.workers.leases import Lease, claim
from sitgraph.workers.runner import Runner

_POLL_SECONDS = {Lane.TRAIN: 0.1, Lane.LIVE: 0.02}
_TRAIN_NICENESS = 5


class LaneLoop:
    def __init__(self, settings: Settings, lane: Lane) -> None:
        self._settings, self._lane = settings, lane
        self._lease: Lease | None = None
        self._claiming = threading.Lock()

    def run(self) -> NoReturn:
        database, runner = Database(self._settings), Runner(self._settings)
        while True:
            with self._claiming:
                self._lease = claim(database, self._lane, self._settings.lease_seconds)
            if self._lease:
                runner.run(self._lease)
            else:
                time.sleep(_POLL_SECONDS[self._lane])

    def stop_with_parent(self) -> NoReturn:
        """Wait for the API to close our input. A model cannot be interrupted, so exit under it."""
        os.read(sys.stdin.fileno(), 1)
        try:
            self._claiming.acquire()
            if self._lease:
                self._lease.hand_back()
        finally:
            os._exit(0)


def main() -> None:
    lane = Lane(sys.argv[1])
    # Ctrl-C and service managers signal the whole group; the API then stops us in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logging.basicConfig(format=f"%(levelname)s: {lane} lane: %(message)s")
    transformers.logging.disable_progress_bar()
    if lane == Lane.LIVE:
        # Two pools of spinning threads on the same cores would slow both lanes many times over.
        torch.set_num_threads(1)
    else:
        # An expert is waiting for the live lane and the API; nobody is for a round.
        os.nice(_TRAIN_NICENESS)
    loop = LaneLoop(Settings(), lane)
    threading.Thread(target=loop.stop_with_parent, daemon=True).start()
    loop.run()


if __name__ == "__main__":
    main()
