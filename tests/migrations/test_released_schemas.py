"""Each NNNN.db.gz was written by a release with that schema, and NNNN.json holds its replies."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import update

from sitgraph.app.settings import Settings
from sitgraph.app.storage.backup import restore
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.schema import known_revisions
from sitgraph.app.tables import Encoding, TextVector

SCHEMAS = sorted(Path(__file__).parent.glob("*.db.gz"))


def holds(new, old):
    """Whether `new` is `old`, but for added fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@pytest.fixture(params=SCHEMAS, ids=lambda path: path.name)
def released(request, tmp_path, database_url):
    """SQLite opens the file where it lies, and PostgreSQL has it restored."""
    (tmp_path / "home").mkdir()
    (file := tmp_path / "home/sitgraph.db").write_bytes(gzip.decompress(request.param.read_bytes()))
    if database_url:
        with closing(Database(Settings(database_url=database_url))) as database:
            restore(database, file, replace=False)
    return json.loads(request.param.with_suffix("").with_suffix(".json").read_text())


def test_every_earlier_schema_has_its_sample():
    assert [path.name[:4] for path in SCHEMAS] == sorted(known_revisions())[:-1]


def test_everything_stored_reads_the_same(released, start_service, tmp_path):
    with closing(sqlite3.connect(tmp_path / "home/sitgraph.db")) as old:
        tables = [name for (name,) in old.execute("SELECT tbl_name FROM sqlite_master")]
        before = {
            name: old.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables
        }
    service = start_service()
    after = service.row_counts()
    assert all(after[name] >= before[name] for name in after.keys() & before.keys())
    assert before.keys() - after.keys() - {"sqlite_stat1"} == {"alembic_version", "sqlite_sequence"}
    service.step("live")
    for path, reply in released.items():
        assert holds(service.call("GET", path), reply), path


def test_an_earlier_graph_lives_on_with_its_history(released, start_service, models):
    service = start_service()
    graph = service.get("/graphs")["items"][0]["id"]
    before, feed = service.predictions(graph), service.get(f"/graphs/{graph}/feed", limit=1000)
    assert {item["node"]: item["label"] for item in feed["items"]} == {
        node: row["label"] for node, row in before.items()
    }
    events = service.get(f"/graphs/{graph}/label-history")["items"]
    latest = {event["node"]: event["label"] for event in events}
    assert {node: label for node, label in latest.items() if label} == {
        node: row["label"] for node, row in before.items() if row["source"] == "expert"
    }
    with service.database.write() as session:
        # The sample's toy encoder lay in another folder, which is part of its identity.
        for table in (Encoding, TextVector):
            session.execute(update(table).values(text_encoder=models.text_encoder.identity))
    service.upsert(graph, {"id": "new", "text": "garden", "parents": {"reply": "n3"}})
    service.work_live()
    assert service.predictions(graph).keys() - before.keys() == {"new"}


@pytest.mark.parametrize("released", SCHEMAS[:1], indirect=True)
def test_a_graph_from_before_explanations_gains_them(released, start_service):
    service = start_service()
    graph, waiting, *_ = (item["id"] for item in service.get("/graphs")["items"])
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
    graph, waiting, *_ = (item["id"] for item in service.get("/graphs")["items"])
    [planned] = service.rounds(waiting)
    assert service.call("POST", f"/graphs/{waiting}/rounds")["id"] == planned["id"]
    service.call("POST", f"/graphs/{graph}/rounds", {"config": {"backbone": "llaga"}})
    service.work()
    assert {each["status"] for each in service.rounds(graph) + service.rounds(waiting)} == {
        "succeeded"
    }
