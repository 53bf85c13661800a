"""A real, small file system, which only root can mount."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from sitgraph.app.errors import DiskFull
from sitgraph.app.storage.backup import back_up
from tests.toy import toy_upload


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as folder:
        command = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=755", "tmpfs", folder]
        if os.geteuid() or subprocess.run(command, check=False).returncode:
            pytest.skip("cannot mount a file system")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, disk):
    if request.param == "sqlite":
        yield None
        return
    postgres = request.getfixturevalue("postgres")
    (disk / "tables").mkdir()
    shutil.chown(disk / "tables", "nobody")
    postgres.run(f"CREATE TABLESPACE small LOCATION '{disk / 'tables'}'")
    yield (url := postgres.create_database("TABLESPACE small"))
    postgres.drop_database(url)
    postgres.run("DROP TABLESPACE small")


def fill(disk, leave=0):
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leave))


def test_a_write_is_refused_and_all_goes_on_once_there_is_room(disk, start_service):
    service = start_service(home=disk / "home")
    graph = service.create(rounds=0)
    service.work()
    served = service.predictions(graph)
    fill(disk)
    assert "disk is full" in service.refusal(507, "POST", "/graphs", toy_upload(size=30_000))
    assert service.predictions(graph) == served
    with pytest.raises(DiskFull):
        back_up(service.database, disk / "backup")
    assert {path.name for path in disk.iterdir()} <= {"filler", "home", "tables"}

    (disk / "filler").unlink()
    service.label(graph, "n20")
    service.work()
    assert service.get(f"/graphs/{graph}")["outdated"] is False


def test_a_round_that_finds_it_full_changes_nothing(disk, start_service):
    service = start_service(home=disk / "home")
    graph = service.create(size=6000, rounds=1, pool_size=32)
    service.step()
    served, lease = service.predictions(graph), service.claim()
    # Closing takes SQLite's log with it, which would have room to spare.
    service.database.close()
    service.get("/graphs")
    fill(disk, leave=100_000)
    # Where not even the failure can be written, the lease runs out and the job resumes.
    with suppress(DiskFull):
        service.runner.run(lease)
    state = service.get(f"/graphs/{graph}")
    assert (
        "disk is full" in state["error"]
        if state["error"]
        else service.rounds(graph)[0]["status"] == "running"
    )
    assert service.predictions(graph) == served

    (disk / "filler").unlink()
    service.expire_leases()
    service.call("POST", f"/graphs/{graph}/rounds")
    service.work()
    assert service.rounds(graph)[-1]["status"] == "succeeded"
    assert service.row_counts()["predictions"] == 6000 * service.row_counts()["prediction_sets"]
