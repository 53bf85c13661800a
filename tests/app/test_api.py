"""What holds for the API as a whole: the admin token, OpenAPI, settings and schema."""

import re
import stat
import subprocess
import sys

import pytest
from alembic import command
from pydantic import ValidationError

from sitgraph.app.settings import Settings
from sitgraph.app.storage.schema import alembic_config
from sitgraph.app.tables import Table


@pytest.mark.sqlite
def test_a_generated_token_and_the_data_are_private_and_survive_a_restart(start_service):
    home = start_service(admin_token=None).settings.home
    token = (home / "admin-token").read_text().strip()
    restarted = start_service(admin_token=None)
    assert (
        restarted.call("GET", "/graphs", headers={"Authorization": f"Bearer {token}"})["items"]
        == []
    )
    restarted.refusal(401, "GET", "/graphs")
    assert len(token) > 40
    for name in ("admin-token", "sitgraph.db", "sitgraph.db-wal"):
        assert stat.S_IMODE((home / name).stat().st_mode) == 0o600


def test_unknown_routes_are_problem_documents(service):
    assert "GET '/graph'" in service.refusal(404, "GET", "/graph")
    assert "PUT" in service.refusal(405, "PUT", "/graphs")
    assert "no round" in service.refusal(404, "GET", "/rounds/none")


def test_openapi_is_whole_and_its_example_works(service):
    reply = service.client.get("/openapi.json")
    document = reply.json()
    referenced = set(re.findall(r'"#/components/schemas/([^"]+)"', reply.text))
    assert {"GraphCreate", "Problem"} <= referenced <= document["components"]["schemas"].keys()
    example = document["paths"]["/graphs"]["post"]["requestBody"]["content"]["application/json"][
        "example"
    ]
    service.call("POST", "/graphs", example)
    service.work()
    assert service.get("/nodes/post-3/prediction")["label"] == "spam"


def test_the_migrations_make_the_tables_that_the_code_expects(service):
    with service.database.backend.readers.connect() as connection:
        command.check(alembic_config(connection))


def test_the_api_process_never_loads_torch():
    code = "import sys, sitgraph.app.api, sitgraph.app.demo.run; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "setting",
    [
        {"database_url": "mysql://u:secret@db/x"},
        {"database_url": "postgresql://u:se@secret@db/x"},
        {"database_url": "postgresql://u:secret@db:port/x"},
        {"broker_url": "amqp://:secret@cache"},
        {"broker_url": "secret"},
        {"broker_url": "redis://:secret/more@cache:6379/0"},
    ],
)
def test_an_address_that_cannot_work_is_refused_without_echoing_it(setting):
    with pytest.raises(ValidationError, match="must be like") as refusal:
        Settings(**setting)
    assert "secret" not in str(refusal.value)


@pytest.mark.sqlite
def test_no_migration_lets_a_deleted_rows_key_be_used_again(service):
    with service.database.backend.readers.connect() as connection:
        sql = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master").all())
    for name, table in Table.metadata.tables.items():
        options = table.dialect_options["sqlite"]
        assert ("AUTOINCREMENT" in sql[name]) == options["autoincrement"], name
        assert ("WITHOUT ROWID" in sql[name]) != options["with_rowid"], name
