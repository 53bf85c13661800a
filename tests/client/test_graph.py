"""The daily work through the client."""

import io
import re
from datetime import date
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

from sitgraph_client import ApiError, InvalidInput
from tests.harness import TOKEN
from tests.toy import CLASSES


def wait(graph):
    return graph.wait(60, progress=False)


def test_nodes_are_searched_counted_ordered_and_exported(graph):
    sought = {"search": "GARDEN", "metadata": {"author": "U3"}}
    found = [node["id"] for node in graph.nodes(**sought)]
    assert found == [
        node["id"]
        for node in graph.nodes()
        if "garden" in node["text"] and node["groups"]["author"] == ["u3"]
    ]
    assert graph.count_nodes(**sought) == graph.count_predictions(**sought) == len(found) > 0
    graph.export(file := io.BytesIO(), "nodes", **sought)
    assert list(pd.read_csv(io.BytesIO(file.getvalue()))["node"]) == found
    assert [column["name"] for column in graph.metadata_columns()] == ["author"]
    ids = [f"n{node}" for node in range(90)]
    assert list(graph.predictions(ids, order="most_confident")) == list(
        graph.predictions(order="most_confident")
    )
    graph.confirm({"n0": "benign"})
    assert graph.history("n0")["labels"][-1]["cause"] == "confirmed"


def test_a_graph_is_found_by_id_or_by_a_name_of_its_own(client):
    nodes = [{"id": "a", "text": ""}]
    graph = client.upload(nodes, name="first")
    graph.rename("../a b")
    assert client.graph("../a b").id == client.graph(graph.id).id == graph.id
    client.upload(nodes, name="../a b")
    with pytest.raises(InvalidInput, match=graph.id):
        client.graph("../a b")
    for name in ("..", "", f"{graph.id}/nodes"):
        with pytest.raises(ApiError, match="No graph has"):
            client.graph(name)


def test_any_id_can_be_added_read_and_removed(graph):
    ids = ["a/b", "..", ".", "?#%", "a/../b", "%2E", "é +&=", "x/history", "/", "question"]
    assert graph.add({"id": id, "text": "scum"} for id in ids)["added"] == len(ids)
    wait(graph)
    assert [graph.prediction(id)["node"] for id in ids] == ids
    assert [graph.history(id)["node"] for id in ids] == ids
    assert [graph.explain(id)["prediction"]["node"] for id in ids] == ids
    assert [each["node"] for each in graph.predictions(ids)] == ids
    assert graph.remove("a/b")["nodes"] == 1
    edge = next(graph.edges())
    assert graph.remove(edges=[(edge["source"], edge["target"])])["edges"] == 1


def test_labels_the_queue_and_flags(graph):
    node = graph.queue(3)["items"][0]["node"]
    graph.label({node: "benign"})
    graph.label([{"node": node, "label": "spam"}], new_classes="spam")
    assert [each["node"] for each in graph.labels("spam")] == [node]
    graph.withdraw(node)
    assert [each["label"] for each in graph.label_history()][-3:] == ["benign", "spam", None]
    wait(graph)
    assert len(graph.queue(2, likely="benign")["items"]) == 2
    assert not graph.suspect_labels()["stale"]
    flagged = graph.flagged(*CLASSES[1:])
    unlabelled = [
        each for each in graph.predictions(source="model") if each["label"] in CLASSES[1:]
    ]
    assert {each["node"] for each in flagged} == {each["node"] for each in unlabelled} != set()
    confidences = [each["confidence"] for each in flagged]
    assert confidences == sorted(confidences, reverse=True)
    with pytest.raises(ApiError, match="Did you mean 'benign'"):
        graph.label({node: "benig"})


def test_the_feed_misses_nothing_and_a_score_stores_nothing(graph):
    from_now, feed = graph.feed(start="now"), graph.feed()
    new = [{"id": f"new{number}", "text": "vile scum"} for number in range(30)]
    assert graph.dry_run(new)["nodes"] == graph.add(new)["added"] == 30
    wait(graph)
    assert len(list(islice(feed, 110))) == 110
    assert len(list(graph.feed(feed.cursor))) == len(list(feed)) == 20
    assert {item["node"] for item in from_now} == {node["id"] for node in new}
    score = graph.score("vile scum", neighbours="n1", groups={"author": "u1"})
    assert (set(score["probabilities"]), list(feed)) == (set(CLASSES), [])
    graph.label({"n40": "benign"})
    assert next(iter(graph.feed(feed.cursor, follow=True)))["node"] == "n40"


def test_classes_and_questions(graph):
    merge = {"hate symbol": "hate speech"}
    assert graph.preview_classes(merge=merge)["touched"]["labels_merged"] == 3
    assert graph.change_classes(merge=merge, rename={"benign": "ok"})["classes"] == [
        "ok",
        "hate speech",
    ]
    assert [each["labels"] for each in graph.classes()] == [3, 6]
    false = graph.add_question("false?", ["yes", "no"], config={"rounds": 0})
    false.label({"n0": "yes", "n1": "no"})
    assert (false.prediction("n0")["label"], graph.prediction("n0")["label"]) == ("yes", "ok")
    with pytest.raises(ApiError, match="whole graph"):
        false.delete()
    graph.delete_question("false?")
    assert graph.state()["questions"] == ["default"]


def test_rounds_promotion_and_exports(client, graph, tmp_path):
    round = graph.start_rounds(1)["id"]
    wait(graph)
    assert (
        [each["status"] for each in graph.rounds()]
        == [graph.round(round)["status"]]
        == ["succeeded"]
    )
    assert graph.pin("quick")["served_round"] is None
    assert graph.promote(round)["served_round"] == round
    assert not graph.release_pin()["pinned"]
    graph.export(pseudo := io.BytesIO(), "pseudo-labels", format="jsonl", round=round)
    assert len(pseudo.getvalue().splitlines()) == len(list(graph.pseudo_labels(round=round)))
    graph.export(path := tmp_path / "out.parquet", source="expert", text=True)
    assert pd.read_parquet(path)[["node", "text"]].shape == (9, 2)
    graph.export(path := tmp_path / "out.GraphML")
    assert client.dry_run(path)["nodes"] == 90
    for target, contents in (("a.xlsx", None), ("a.csv", "graph"), ("no/a.csv", "labels")):
        with pytest.raises(InvalidInput):
            graph.export(tmp_path / target, contents)
    assert graph.cancel_round(graph.start_rounds(1)["id"])["status"] == "cancelled"


def test_erasure_and_retention(graph):
    assert graph.erase("n10")["nodes"] == 1
    assert graph.erase(people="u11")["nodes"] == 3
    assert graph.erase(before=date(2026, 3, 2))["nodes"] == 5
    assert graph.set_retention(9000)["retention_days"] == 9000
    assert graph.set_retention(None)["retention_days"] is None
    assert wait(graph)["counts"]["predictions"] == 81


def test_the_manuals_example_runs(served, client, monkeypatch, tmp_path, capsys):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SITGRAPH_URL", served.url)
    monkeypatch.setenv("SITGRAPH_TOKEN", TOKEN)
    Path("posts.csv").write_bytes((root / "app/demo/data/posts.csv").read_bytes())
    for example in re.findall(r"```python\n(.*?)```", (root / "docs/client.md").read_text(), re.S):
        exec(example, {})
    assert len(pd.read_csv("predictions.csv")) == 364
    assert "p364" in capsys.readouterr().out
