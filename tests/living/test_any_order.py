"""Random runs of changes and jobs, after each step of which all views of a graph must agree."""

import os
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app.history.recording import CONFIDENCE_STEP
from sitgraph.workers.numbering import Numbering
from sitgraph_core.links.pairs import pair_codes
from tests.toy import TOPICS


class Team:
    def __init__(self, service, seed):
        self.service, self.rng = service, random.Random(seed)
        self.graph = service.create(size=30, labelled=12, rounds=seed % 2, promote="always")
        self.path, self.mirror, self.cursor = f"/graphs/{self.graph}", {}, 0
        self.post("questions", name="linked", config={"task": "link", "rounds": 0})

    def post(self, route, **body):
        return self.service.call("POST", f"{self.path}/{route}", body)

    def get(self, route, **params):
        return self.service.get(f"{self.path}/{route}", limit=1000, **params)["items"]

    def node(self):
        return self.rng.choice(self.get("nodes"))["id"]

    def classes(self):
        return self.service.get(self.path)["classes"]

    def upsert(self):
        node = {
            "id": f"n{self.rng.randrange(45)}",
            "text": " ".join(self.rng.sample(" ".join(TOPICS.values()).split(), 3)),
            "groups": {"author": self.rng.choice("abc")},
            "parents": {"reply": f"n{self.rng.randrange(45)}"},
        }
        self.post("nodes", nodes=[node], edges=[{"source": self.node(), "target": self.node()}])

    def label(self):
        self.post(
            "labels", labels=[{"node": self.node(), "label": self.rng.choice(self.classes())}]
        )

    def withdraw(self):
        self.post("labels/withdraw", labels=[{"node": self.node()}])

    def remove(self):
        node = self.node()
        self.post(self.rng.choice(["deletions", "deletions", "erasures"]), nodes=[node])
        self.mirror.pop(node, None)

    def change_classes(self):
        (first, second), new = self.rng.sample(self.classes(), 2), f"c{self.rng.random()}"
        ways = [
            {"rename": {first: new}},
            {"merge": {first: second}, "add": [new]},
            {"retire": [first], "add": [new]},
        ]
        self.post("classes", **self.rng.choice(ways))

    def pin_or_audit(self):
        method, route = self.rng.choice(
            [
                "PUT pin",
                "DELETE pin",
                "POST audit",
                "POST audit/close",
                "GET error-rates",
                "GET queue",
            ]
        ).split()
        assert self.service.client.request(method, f"{self.path}/{route}").status_code < 500

    def work(self):
        self.service.step(self.rng.choice(["live", "live", "train"]))

    def check(self):
        state, served = self.service.get(self.path), self.service.predictions(self.graph)
        assert state["error"] is None
        assert (state["counts"]["nodes"], state["counts"]["edges"]) == (
            len(self.get("nodes")),
            len(self.get("edges")),
        )
        feed = self.service.get(f"{self.path}/feed", cursor=self.cursor, limit=1000)
        self.cursor = feed["next"]
        self.mirror |= {item["node"]: item for item in feed["items"]}
        answered = {node: item for node, item in self.mirror.items() if item["label"]}
        assert answered.keys() == served.keys()
        for node, item in answered.items():
            assert item["label"] == served[node]["label"]
            assert item["confidence"] == pytest.approx(
                served[node]["confidence"], abs=CONFIDENCE_STEP
            )
        return state


@pytest.mark.parametrize("seed", range(int(os.environ.get("RUNS", 2))))
def test_the_feed_the_counts_and_the_predictions_agree(service, seed):
    team = Team(service, seed)
    steps = [
        team.upsert,
        team.label,
        team.withdraw,
        team.remove,
        team.change_classes,
        team.pin_or_audit,
        team.work,
    ]
    for step in team.rng.choices(steps, [5, 4, 1, 2, 1, 3, 10], k=60):
        step()
        team.check()
    service.work()
    counts = team.check()["counts"]
    assert counts["predictions"] in (0, counts["nodes"])
    assert service.get(team.path, question="linked")["error"] is None


@given(st.sets(st.integers(0, 12), min_size=1), st.integers(0, 12), st.integers(0, 12))
def test_numbers_and_codes_come_back_from_their_rows(numbers, node, other):
    numbering = Numbering(torch.tensor(rows := sorted(numbers)))
    assert bool(numbering.has(torch.tensor([node]))) == (node in numbers)
    if node != other:
        code = torch.from_numpy(pair_codes([(node, other)]))
        assert bool(numbering.has(code)) == ({node, other} <= numbers)
        if {node, other} <= numbers:
            assert (
                numbering.rows(code).tolist()
                == pair_codes([(rows.index(node), rows.index(other))]).tolist()
            )
