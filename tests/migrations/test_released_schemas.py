"""Each NNNN.db.gz was written by a release with that schema, and NNNN.json holds its replies."""

import gzip
import json
from pathlib import Path

import pytest

SCHEMAS = sorted(Path(__file__).parent.glob("*.db.gz"))


def holds(new, old):
    """Whether `new` is `old`, but for added fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.fixture(params=SCHEMAS, ids=lambda path: path.name)
def released(request, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/sitgraph.db").write_bytes(gzip.decompress(request.param.read_bytes()))
    return json.loads(request.param.with_suffix("").with_suffix(".json").read_text())


def test_everything_stored_reads_the_same(released, start_service):
    service = start_service()
    service.step("live")
    for path, reply in released.items():
        assert holds(service.get(path), reply), path


@pytest.mark.parametrize("released", SCHEMAS[:1], indirect=True)
def test_a_graph_from_before_explanations_gains_them(released, start_service):
    service = start_service()
    graph, waiting = (item["id"] for item in service.get("/graphs")["items"])
    [old] = service.rounds(graph)
    service.work()
    for each in graph, waiting:
        reply = service.get(f"/graphs/{each}/queue", limit=5)
        assert (reply["stale"], len(reply["items"])) == (False, 5)
    explanation = f"/nodes/n20/explanation?graph={graph}"
    assert "Request a round" in service.refusal(409, "GET", explanation)
    service.call("POST", f"/graphs/{graph}/audit", {"size": 3})

    service.call("POST", f"/graphs/{graph}/rounds")
    service.work()
    assert service.call("GET", explanation)["labelled_nodes"]
    assert service.call("POST", f"/rounds/{old['id']}/promote")["served_round"] == old["id"]
    path = f"/graphs/{graph}/predictions"
    assert service.get(path) == released[path]


@pytest.mark.parametrize("released", SCHEMAS[1:], indirect=True)
def test_rounds_that_an_earlier_release_planned_go_on_and_other_backbones_follow(
    released, start_service
):
    service = start_service()
    graph, waiting = (item["id"] for item in service.get("/graphs")["items"])
    [planned] = service.rounds(waiting)
    assert service.call("POST", f"/graphs/{waiting}/rounds")["id"] == planned["id"]
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"backbone": "llaga"}})
    service.work()
    assert {each["status"] for each in service.rounds(graph) + service.rounds(waiting)} == {
        "succeeded"
    }
