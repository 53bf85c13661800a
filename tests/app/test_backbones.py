import re
import tomllib
from pathlib import Path

import pytest

from sitgraph_core.backbones import registry
from sitgraph_core.backbones.graphgpt import GraphGpt
from sitgraph_core.backbones.instructgraph import InstructGraph
from tests.toy import toy_upload, true_label


def accuracy(predictions):
    return sum(row["label"] == true_label(row["node"]) for row in predictions) / len(predictions)


@pytest.mark.parametrize("backbone", registry.BUILT_IN)
def test_each_backbone_learns_nodes_and_says_what_scored_each(service, backbone, monkeypatch):
    # The toy tokenizer spells its code format letter by letter.
    monkeypatch.setattr(InstructGraph, "context_tokens", 160)
    graph = service.create(backbone=backbone, rounds=1, pool_size=60, blend=False, promote="always")
    service.work()
    assert service.get(f"/graphs/{graph}")["error"] is None
    rows = service.predictions(graph).values()
    own = [row for row in rows if row["sit_confidence"] is not None]
    assert len(own) == 60
    assert {row["model"] for row in own} == {backbone}
    stand_in = "sit-encoder" if backbone == "sit" else f"{backbone}-student"
    assert {row["model"] for row in rows} == {backbone, stand_in}
    assert accuracy(own) > 0.6


def test_the_label_free_stages_run_once_though_rounds_are_withheld_or_backbones_change(
    service, monkeypatch
):
    runs, pretrain = [], GraphGpt.pretrain
    monkeypatch.setattr(GraphGpt, "pretrain", lambda self: runs.append(pretrain(self)))
    graph = service.create(backbone="graphgpt", rounds=1)
    with monkeypatch.context() as patch:
        patch.setattr("sitgraph_core.rounds.objection", lambda *_: "Unsound.")
        service.work()
    for backbone in "graphgpt", "llaga", "graphgpt":
        service.call("POST", f"/graphs/{graph}/rounds", {"config": {"backbone": backbone}})
        service.work()
    assert [each["status"] for each in service.rounds(graph)] == ["succeeded"] * 4
    assert service.rounds(graph)[0]["reason"] == "Unsound."
    assert len(runs) == 1


def test_an_unknown_backbone_is_refused_with_the_choices(service):
    detail = service.refusal(422, "POST", "/graphs", toy_upload(backbone="LLaGA"))
    assert "'LLaGA'" in detail
    assert ", ".join(registry.BUILT_IN) in detail
    body = {"config": {"backbone": "none"}}
    assert "config.backbone" in service.refusal(
        422, "POST", f"/graphs/{service.create()}/rounds", body
    )


@pytest.fixture
def documented_package(tmp_path, monkeypatch):
    """The manual's example, laid out as pip would install it."""
    manual = (Path(__file__).parents[2] / "docs/backbones.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    [(group, points)] = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    (tmp_path / "two_tokens.py").write_text(blocks["python"])
    (metadata := tmp_path / "two_tokens-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: two-tokens\nVersion: 1\n")
    lines = [f"[{group}]", *map(" = ".join, points.items()), "sit = two_tokens:TwoTokens"]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    registry.installed.cache_clear()
    yield metadata
    registry.installed.cache_clear()


def test_the_manuals_example_works_on_both_tasks(service, documented_package):
    config = {"backbone": "twotokens", "rounds": 1, "blend": False, "promote": "always"}
    nodes, links = service.create(**config), service.create(task="link", **config)
    service.work()
    rows = list(service.predictions(nodes).values())
    assert {row["model"] for row in rows} == {"twotokens"}
    assert accuracy(rows) > 0.7
    with service.working():
        reply = service.call(
            "POST", f"/graphs/{links}/links/score", {"pairs": [{"source": "n1", "target": "n2"}]}
        )
    assert reply["items"][0]["model"] == "twotokens"
    assert registry.installed()["sit"].module == "sitgraph_core.backbones.sit"


def test_a_graph_stays_readable_when_its_backbone_is_uninstalled(service, documented_package):
    graph = service.create(backbone="twotokens")
    (documented_package / "entry_points.txt").unlink()
    registry.installed.cache_clear()
    service.work()
    assert "no backbone 'twotokens'" in service.get(f"/graphs/{graph}")["error"]
    assert len(service.predictions(graph)) == 90


@pytest.mark.parametrize("task", ["node", "link"])
def test_a_pseudo_label_that_falls_out_of_the_pool_stays_with_its_confidence(service, task):
    config = {"policy": "paper", "threshold": -100.0, "promote": "always", "drawn_pairs": 5}
    graph = service.create(task=task, rounds=1, pool_size=40, **config)
    service.work()
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"pool_size": 20}})
    service.work()
    before, after = (
        service.get(f"/rounds/{each['id']}/pseudo-labels")["items"]
        for each in service.rounds(graph)
    )
    assert len(after) == len(before) >= 30
    assert 20 <= sum(item in before for item in after) < len(after)
