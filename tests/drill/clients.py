"""Labellers and readers, who keep at it through every fault, as well-behaved clients would."""

import json
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx

from tests.drill.aim import PATIENCE_SECONDS
from tests.drill.cluster import Cluster
from tests.drill.ledger import LABELLED_NODES, Ledger
from tests.toy import CLASSES, true_label

_LABELLERS, _READERS = 3, 2


class BadReply(Exception):
    pass


class Clients:
    def __init__(self, cluster: Cluster, ledger: Ledger, sizes: Mapping[str, int]) -> None:
        self._cluster, self._ledger, self._sizes = cluster, ledger, sizes
        self._stopping, self._abandoned = threading.Event(), threading.Event()
        self._contents: dict[str, int] = {}

    @contextmanager
    def running(self, seed: int) -> Iterator[None]:
        """At the end each finishes its request, so that no label's fate is unknown."""
        # Each node has one labeller, so the order of its labels is known.
        steps = [partial(self._label, LABELLED_NODES[at::_LABELLERS]) for at in range(_LABELLERS)]
        threads = [
            threading.Thread(target=self._repeat, args=(step, random.Random(f"{seed} {number}")))
            for number, step in enumerate([*steps, *[self._read] * _READERS])
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        except BaseException:
            self._abandoned.set()
            raise
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join()

    def _repeat(self, step: Callable[[random.Random], None], rng: random.Random) -> None:
        while not self._stopping.wait(rng.uniform(0.2, 1.6)):
            try:
                step(rng)
            except Exception as error:
                self._ledger.bad_replies.append(f"{type(error).__name__}: {error}")

    def _label(self, own: Sequence[int], rng: random.Random) -> None:
        if self._cluster.lull and self._is_any_busy():
            return
        # A large graph seldom, or its rounds would take up all the time.
        [graph] = rng.choices(list(self._sizes), [size**-0.7 for size in self._sizes.values()])
        nodes = [f"n{number}" for number in rng.sample(own, rng.randint(1, 3))]
        # Some are wrong, so that a label which is lost or comes back shows.
        labels = {n: rng.choice(CLASSES) if rng.random() < 0.3 else true_label(n) for n in nodes}
        submit = partial(
            self._send,
            "POST",
            f"/graphs/{graph}/labels",
            json={"labels": [{"node": node, "label": label} for node, label in labels.items()]},
            headers={"Idempotency-Key": str(uuid.uuid4())},
        )
        reply = submit()
        for node, label in labels.items():
            self._ledger.labels[graph, node].append(label)
        # As if the reply had been lost, which a kill seldom has the timing for.
        if rng.random() < 0.1 and submit().json() != reply.json():
            raise BadReply(f"A request that was sent again got another reply, for {graph}.")
        shown = self._send("GET", f"/nodes/{nodes[0]}/prediction", params={"graph": graph}).json()
        if (shown["source"], shown["label"]) != ("expert", labels[nodes[0]]):
            raise BadReply(f"The acknowledged label of {nodes[0]} in {graph} does not show.")

    def _is_any_busy(self) -> bool:
        return any(graph["busy"] for graph in self._send("GET", "/graphs").json()["items"])

    def _read(self, rng: random.Random) -> None:
        graph = rng.choice(list(self._sizes))
        reply = self._send("GET", f"/graphs/{graph}/predictions", params={"format": "jsonl"})
        rows = [json.loads(line) for line in reply.content.splitlines()]
        if flaw := export_flaw(rows, self._sizes[graph], self._contents):
            self._ledger.bad_exports.append(f"An export of {graph} {flaw}.")
        else:
            self._ledger.exports.append(rows[0]["round"])

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A stream that breaks off is a transport error too, so no client takes it for whole."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._abandoned.is_set():
            client = random.choice(self._cluster.apis).client
            try:
                reply = client.request(method, path, timeout=PATIENCE_SECONDS, **options)
            except httpx.TransportError as error:
                self._ledger.retries.append(type(error).__name__)
            else:
                if reply.is_success:
                    return reply
                if reply.status_code != 503:
                    raise BadReply(f"{method} {path}: {reply.status_code} {reply.text}")
                self._ledger.retries.append("503")
            time.sleep(0.2)
        raise BadReply(f"{method} {path} had no answer for {PATIENCE_SECONDS} s.")


def export_flaw(rows: list[dict[str, Any]], size: int, contents: dict[str, int]) -> str | None:
    """`contents` remembers a hash of each round's predictions from one export to the next."""
    if [row["node"] for row in rows] != [f"n{number}" for number in range(size)]:
        return f"has {len(rows)} rows, and not each of the {size} nodes once"
    if len(rounds := {row["round"] for row in rows}) > 1:
        return f"mixes the rounds {rounds}"
    content = hash(tuple(row["confidence"] for row in rows[LABELLED_NODES.stop :]))
    if (round_ := rounds.pop()) and contents.setdefault(round_, content) != content:
        return f"differs from an earlier one of the same round, {round_}"
    return None
