import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import ANY

import pytest
from sqlalchemy import select, text

from sitgraph.app.errors import Conflict, DatabaseAway, Malformed, NotFound
from sitgraph.app.graphs.service import question_of
from sitgraph.app.storage import backup
from sitgraph.app.storage.backup import back_up, restore
from sitgraph.app.tables import Table
from tests.deployment import SITGRAPH, wait_for
from tests.toy import CLASSES, toy_upload

# Only while a job runs, or a worker.
FLEETING = {"queries", "shards", "scorings", "workers", "loads", "load_parts"}


def everything(service):
    with service.database.read() as session:
        return {
            table.name: [
                {name: value for name, value in row.items() if name != "restored_at"}
                for row in session.execute(select(table).order_by(*table.primary_key)).mappings()
            ]
            for table in Table.metadata.sorted_tables
        }


def fill_every_table(service):
    upload = toy_upload(size=45, rounds=1)
    upload["nodes"][0] |= {
        "text": "tab\t, \\N, \\. and\r\n😀",
        "metadata": {"big": 2**70, "none": None},
        "created_at": "1969-03-01T10:00:00.123456+02:00",
    }
    graph = service.call("POST", "/graphs", upload, headers={"Idempotency-Key": "k"})["id"]
    service.call("POST", f"/graphs/{graph}/webhooks", {"url": "http://127.0.0.1/"})
    service.upsert(graph, {"id": "n2", "text": "edited", "groups": {"author": "a"}})
    service.create(size=30, task="link", rounds=1, drawn_pairs=16, pool_size=32)
    service.work()
    service.call("POST", f"/graphs/{graph}/audit", {"size": 3})
    service.call("POST", f"/graphs/{graph}/leases")
    service.call("POST", f"/graphs/{graph}/votes", {"node": "n40", "answer": "skip", "note": "?"})
    return graph, service.token("reviewer", graphs=[graph])


@pytest.mark.parametrize("target_kind", ["sqlite", "postgres"])
def test_all_that_is_stored_comes_back_on_either_database(
    start_service, postgres, hosts, tmp_path, target_kind
):
    source = start_service(webhook_networks="127.0.0.1")
    graph, reviewer = fill_every_table(source)
    assert Table.metadata.tables.keys() - source.filled_tables() == FLEETING
    back_up(source.database, file := tmp_path / "backup")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    url = postgres.create_database() if target_kind == "postgres" else None
    target = start_service(home=tmp_path / "other", database_url=url)
    assert restore(target.database, file, replace=False) == 2
    restored = everything(target)
    assert restored["changes"].pop()["action"] == "restore"
    assert restored == everything(source)

    body = {"labels": [{"node": "n1", "label": "benign"}]}
    target.call("POST", f"/graphs/{graph}/labels", body, headers=reviewer)
    target.create()
    target.work()
    assert [round_["status"] for round_ in target.rounds(graph)] == ["succeeded"] * 2


def test_a_backup_is_of_one_moment_and_holds_up_no_write(service, tmp_path, after, monkeypatch):
    graph = service.create()
    before = everything(service)
    after(backup, "insert_rows", lambda *_: service.label(graph, "n20"))
    back_up(service.database, tmp_path / "backup")
    service.label(graph, "n21")
    monkeypatch.undo()
    restore(service.database, tmp_path / "backup", replace=True)
    assert everything(service) == before | {"changes": ANY}


def test_going_back_revives_no_token_and_erases_nothing_from_the_audit_log(service, tmp_path):
    headers = service.token("admin")
    back_up(service.database, tmp_path / "backup")
    service.call("DELETE", f"/tokens/{service.call('GET', '/me', headers=headers)['id']}")
    restore(service.database, tmp_path / "backup", replace=True)
    assert "revoked" in service.refusal(401, "GET", "/me", headers=headers)
    actions = [entry["action"] for entry in service.get("/audit-log")["items"]]
    assert actions == ["create_token", "revoke_token", "restore"]


@pytest.mark.postgres
def test_a_restore_outlasts_a_deadlock_with_a_write(service, tmp_path):
    graph = service.create()
    back_up(service.database, tmp_path / "backup")
    with ThreadPoolExecutor() as pool:
        # PostgreSQL may end either of the two.
        with suppress(DatabaseAway), service.database.write() as session:
            question_of(session, graph)
            restoring = pool.submit(restore, service.database, tmp_path / "backup", replace=True)
            wait_for(service.waits_for_a_lock, 20)
            session.execute(text("UPDATE graphs SET name = 'other'"))
        assert restoring.result() == 1


def test_a_worker_that_runs_through_a_restore_uses_nothing_from_before_it(service, tmp_path):
    graph = service.create(rounds=0)
    service.work()
    back_up(service.database, tmp_path / "backup")
    service.label(graph, **{f"n{n}": CLASSES[(n + 1) % 3] for n in range(90)})
    service.step("live")
    stale = service.claim("live")

    restore(service.database, tmp_path / "backup", replace=True)
    service.label(graph, "n20")
    service.step("live")
    fresh = service.claim("live")
    before = service.row_counts()
    service.runner.run(stale)
    assert service.row_counts() == before
    service.runner.run(fresh)
    served = service.predictions(graph)
    assert sum(served[f"n{n}"]["label"] == CLASSES[n % 3] for n in range(90)) > 60


def test_a_job_that_was_running_resumes_at_once(service, tmp_path):
    graph = service.create(rounds=0)
    service.claim()
    back_up(service.database, tmp_path / "backup")
    restore(service.database, tmp_path / "backup", replace=True)
    service.work()
    assert len(service.predictions(graph)) == 90


def test_nothing_is_overwritten_unasked_or_by_a_bad_file(service, tmp_path):
    service.create()
    back_up(service.database, file := tmp_path / "backup")
    (cut := tmp_path / "cut").write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    (empty := tmp_path / "empty").touch()
    before = everything(service)
    with pytest.raises(Conflict, match="exists already"):
        back_up(service.database, file)
    with pytest.raises(Conflict, match="--replace"):
        restore(service.database, file, replace=False)
    for path, error in ((cut, Malformed), (empty, Malformed), (tmp_path / "absent", NotFound)):
        with pytest.raises(error, match=path.name):
            restore(service.database, path, replace=True)
    assert everything(service) == before


def test_data_from_a_later_release_is_refused(start_service):
    with start_service().database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="later release"):
        start_service()


@pytest.mark.sqlite
def test_the_commands_move_a_home_to_postgresql(service, start_service, postgres_url, tmp_path):
    def run(*arguments, **environment):
        options = {"capture_output": True, "text": True, "env": os.environ | environment}
        result = subprocess.run([*SITGRAPH, *map(str, arguments)], check=False, **options)
        return result.stdout + result.stderr

    graph = service.create(rounds=0)
    service.work()
    file = tmp_path / "backup"
    assert "no file" in run("backup", file, "--home", tmp_path / "mistyped")
    assert run("backup", file, "--home", service.settings.home).startswith("Backed up")
    assert run("restore", file, SITGRAPH_DATABASE_URL=postgres_url).startswith("Restored 1 graph ")
    assert start_service(database_url=postgres_url).predictions(graph) == service.predictions(graph)
