"""Taking one lane's jobs, from the database or through a broker, until told to stop."""

import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

import torch
import transformers

from sitgraph.app import logs
from sitgraph.app.jobs.broker import TASK, Broker, queue_name
from sitgraph.app.jobs.sweeper import sweeping
from sitgraph.app.settings import Settings
from sitgraph.app.tables import Lane
from sitgraph.workers.worker import Worker
from sitgraph_core.errors import ModelError
from sitgraph_core.hardware import Hardware

_POLL_SECONDS = {Lane.TRAIN: 0.05, Lane.LIVE: 0.02}
_TRAIN_NICENESS = 5


def _poll(worker: Worker) -> NoReturn:
    with worker.present(lambda: True):
        while True:
            worker.drain()
            time.sleep(_POLL_SECONDS[worker.lane])


def _consume(worker: Worker, broker: Broker, lease_seconds: float) -> None:
    @broker.celery.task(name=TASK)
    def work() -> None:
        worker.drain()

    # Solo, since CUDA does not survive a fork, and each child would load the models again.
    consumer = broker.celery.WorkController(
        queues=[queue_name(worker.lane)],
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    with worker.present(broker.is_up), sweeping(worker.database, broker, lease_seconds):
        consumer.start()


def _stop_when_told(worker: Worker) -> None:
    """By SIGTERM, or by the end of our input, which comes even if the supervisor is killed."""
    told = threading.Event()

    def watch_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        told.set()

    def stop() -> NoReturn:
        told.wait()
        try:
            worker.stop()
        finally:
            # A model cannot be interrupted, so exit under it.
            os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: told.set())
    for target in (watch_input, stop):
        threading.Thread(target=target, daemon=True).start()


def _require_device(settings: Settings) -> None:
    """Without it, this worker would fail the jobs that others could do."""
    try:
        Hardware.detect(settings)
    except ModelError:
        logging.getLogger("sitgraph").exception("This worker takes no jobs")
        # A restart would only end here again.
        threading.Event().wait()


def serve(name: str) -> None:
    lane, settings = Lane(name), Settings()
    logs.configure(settings.log_level)
    logs.context.set({"lane": lane})
    transformers.logging.disable_progress_bar()
    transformers.logging.enable_propagation()
    for library in ("transformers", "huggingface_hub"):
        logging.getLogger(library).handlers.clear()
    worker = Worker(settings, lane)
    if lane == Lane.LIVE:
        # Two pools of spinning threads on the same cores would slow both lanes many times over.
        torch.set_num_threads(1)
    else:
        # An expert is waiting for the live lane and the API; nobody is for a round.
        os.nice(_TRAIN_NICENESS)
        torch.set_num_threads(settings.threads or torch.get_num_threads())
    _stop_when_told(worker)
    if settings.broker_url:
        _require_device(settings)
        _consume(worker, Broker(settings.broker_url), settings.lease_seconds)
    else:
        _poll(worker)
